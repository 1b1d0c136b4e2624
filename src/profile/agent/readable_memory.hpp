#pragma once

#include <array>
#include <cstdint>

namespace bytelane::profile::agent {

// The address ranges that a burst may read: ordinary memory that /proc/self/maps has listed. A read
// of a device's registers can change the device. Zeroed memory is a valid, empty ReadableMemory.
class ReadableMemory {
 public:
  // Reads the list again if it may be stale and the time budget allows. False if it cannot be
  // trusted.
  [[nodiscard]] bool prepare();
  // How many bytes can be read from there on. An unknown address marks the list as stale.
  [[nodiscard]] std::uint64_t bytes_from(std::uint64_t address);

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    bool is_readable;
  };

  void refresh();

  Range last_found_;
  std::uint32_t count_;
  std::uint32_t device_changes_;  // as they were at the last reading
  std::uint32_t file_changes_;
  bool has_met_unknown_;
  std::uint64_t read_at_ticks_;
  std::uint64_t affordable_at_ticks_;
  std::array<Range, 8192> ranges_;  // sorted, with equal neighbours joined
};

// Tells bytelane what is mapped.
void send_maps();
void note_file_mapped();
// To be called during a BurstPause.
void note_device_mapped();

}  // namespace bytelane::profile::agent
