#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "profile/lookahead/ring.hpp"
#include "system/file.hpp"

namespace bytelane::profile {

struct Record {
  RecordKind kind = RecordKind::end;
  std::uint32_t serial = 0;
  std::span<const std::byte> payload;
};

// Makes the ring, which has no name in any folder and so leaves nothing behind.
class RingReader {
 public:
  RingReader();
  RingReader(const RingReader&) = delete;
  RingReader& operator=(const RingReader&) = delete;
  ~RingReader();

  [[nodiscard]] Ring& ring() const { return *ring_; }
  // The path by which other processes can open the ring while bytelane runs.
  [[nodiscard]] std::string path() const;
  // Hands over the records that are ready. One whose writer was killed is never finished, and is
  // passed over after many calls, or at once if this is the last.
  // Returns the bytes read.
  std::size_t drain(const std::function<void(const Record&)>& on_record, bool is_last);

 private:
  void rewind_if_empty();

  FileDescriptor file_;
  Ring* ring_ = nullptr;
  std::uint64_t position_ = 0;
  int stalled_calls_ = 0;
  std::vector<std::byte> payload_;  // a copy, since the program can write into the ring
};

}  // namespace bytelane::profile
