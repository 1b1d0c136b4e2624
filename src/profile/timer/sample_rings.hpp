#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "profile/timer/records.hpp"
#include "system/access.hpp"
#include "system/file.hpp"

namespace bytelane::profile {

// 997 Hz, so that it does not keep step with a program's own timers.
inline constexpr Nanoseconds timer_period{1'003'009};

// One ring for each CPU, and the timers that write into them. The kernel lets a timer that children
// inherit have a ring only if it is bound to a CPU, so each thread needs a timer on every CPU.
class SampleRings {
 public:
  // Throws Error with the cause and the fix.
  SampleRings(Kernel& kernel, const Architecture& architecture);

  // How many threads the descriptor limit allows to follow.
  [[nodiscard]] std::size_t most_threads() const { return most_threads_; }
  // Samples the thread and all that it starts later. Returns errno, or 0.
  [[nodiscard]] int follow(int thread, bool from_exec);
  [[nodiscard]] Error failure(int error) const;

  // How long a ring can go unread without overflowing.
  [[nodiscard]] Nanoseconds patience() const;
  // Hands over the records up to that time, oldest first.
  void drain(Nanoseconds until, const std::function<void(const RingRecord&)>& handle);
  // The kernel reports a loss only with the next record that fits, and there may be none.
  [[nodiscard]] bool has_been_full() const { return has_been_full_; }

 private:
  struct Unmapper {
    std::size_t bytes;
    void operator()(std::byte* pages) const;
  };
  struct Ring {
    int cpu = 0;
    FileDescriptor owner;
    std::unique_ptr<std::byte, Unmapper> pages;
    std::vector<std::byte> unhandled;
  };

  [[nodiscard]] int map_rings();
  void empty(Ring& ring);

  RegisterSet sampled_registers_;
  Access access_;
  std::size_t most_threads_ = 0;
  std::size_t ring_bytes_ = 0;
  bool has_been_full_ = false;
  std::vector<Ring> rings_;
  std::vector<FileDescriptor> timers_;
};

}  // namespace bytelane::profile
