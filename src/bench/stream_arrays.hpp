#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/team.hpp"
#include "bench/variants.hpp"

namespace bytelane {

// One thread's arrays for one kernel, laid into memory that it does not own.
class StreamArrays {
 public:
  static constexpr std::size_t least_bytes = 1024;

  // `memory` is aligned to a line, and mapped for `most_prefetch_bytes` beyond `bytes`.
  StreamArrays(StreamKernel kernel, std::byte* memory, std::size_t bytes);

  // What one sweep reads and writes.
  [[nodiscard]] std::size_t bytes() const;
  // Fills the sources, and the target with a value that no kernel writes.
  void initialise(const StopCheck& should_stop = never_stop);
  void poison_target();
  void sweep(const Variant& variant);
  // Whether every read added up, and the target holds what the kernel should have written.
  [[nodiscard]] bool holds_right_result() const;

 private:
  [[nodiscard]] float expected_at(std::size_t index) const;

  StreamKernel kernel_;
  std::size_t lines_;  // of each array
  float* a_;
  float* b_;
  float* c_;
  std::uint32_t sum_of_b_ = 0;
  bool sums_agree_ = true;
};

}  // namespace bytelane
