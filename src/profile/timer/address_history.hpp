#pragma once

#include <cstdint>
#include <limits>
#include <map>

#include "profile/evidence/terms.hpp"
#include "profile/timer/loop_walk.hpp"

namespace bytelane::profile {

// What the sampled addresses of one instruction in one object have in common, in bounded space.
class AddressHistory {
 public:
  void add(std::uint64_t address, int thread, double time_seconds);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  // Whether all that the instruction touches, sampled or not, seems to fit.
  [[nodiscard]] bool fits_in(std::uint64_t cache_bytes) const;
  // The pattern from the loop's code, unless the sampled addresses contradict it; otherwise the
  // pattern of the addresses.
  [[nodiscard]] AccessShape shape(const LoopReading& loop, std::uint32_t access_bytes) const;

 private:
  struct Visit {
    std::uint64_t address = 0;
    double time_seconds = 0;
  };

  std::uint64_t count_ = 0;
  std::uint64_t lowest_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t highest_ = 0;
  std::map<std::uint64_t, std::uint64_t> page_visits_;
  bool has_too_many_pages_ = false;
  std::map<int, Visit> last_visits_;  // by thread
  // Between a thread's samples that follow each other closely.
  std::uint64_t rises_ = 0;
  std::uint64_t falls_ = 0;
  std::uint64_t common_step_bytes_ = 0;
};

}  // namespace bytelane::profile
