#pragma once

#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "analysis/snapshot.hpp"

namespace bytelane {

// Snapshots as bytes: each number is a varint of its difference from the same field's last value.
// So a codec is for one run, in order, and in one direction.
class SnapshotCodec {
 public:
  explicit SnapshotCodec(const Plan& plan);

  [[nodiscard]] std::string encode(Snapshot snapshot);
  // Throws Error if the bytes are no snapshot of the plan.
  [[nodiscard]] Snapshot decode(std::string_view bytes);

 private:
  template <typename Coder>
  void code(Coder& coder, Snapshot& snapshot);

  std::size_t counters_;
  std::vector<std::size_t> links_;  // of each GPU
  std::vector<std::uint64_t> last_;
};

}  // namespace bytelane
