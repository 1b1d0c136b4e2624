#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace bytelane::profile::agent {

// Chooses which of a thread's allocations are sent to bytelane. Their "kind" is a cheap hash of the
// stack depth and the size. The first ones of each kind are all recorded ("noted"), later ones at a
// falling rate, and each recorded block carries the number of blocks that it stands for.
class AllocationSampler {
 public:
  [[nodiscard]] static std::size_t kind_of(const void* frame, std::size_t bytes) {
    const std::uint64_t size_class = bytes < 512 ? bytes / 16 : 32 + std::bit_width(bytes);
    return ((reinterpret_cast<std::uint64_t>(frame) / 16) + (size_class * 131)) % kinds;
  }
  // True for most allocations, which then cost nothing more.
  [[nodiscard]] bool passes_over(std::size_t kind, std::size_t bytes) {
    return bytes < always_noted_bytes && --to_pass_[kind] >= 0;
  }
  // For an allocation that was not passed over: how many it stands for.
  [[nodiscard]] std::uint32_t draw(std::size_t kind, std::size_t bytes, bool must_thin);
  void rest(std::size_t kind) { to_pass_[kind] = 16; }
  [[nodiscard]] bool is_familiar(std::size_t kind) const { return history_[kind].seen > 64; }

 private:
  static constexpr std::size_t kinds = 1024;
  static constexpr std::size_t always_noted_bytes = 1U << 20U;

  struct History {
    std::uint32_t seen = 0;
    std::uint32_t passed = 0;  // since the last one that was noted
  };

  std::array<std::int16_t, kinds> to_pass_{};
  std::array<History, kinds> history_{};
  std::uint32_t thinning_ = 0;  // a power of two by which every gap is widened
  std::uint32_t draws_ = 0;
  std::uint64_t thinning_changed_ticks_ = 0;
};

void find_allocation_functions();
[[nodiscard]] bool start_noting_allocations();
void note_mapping(const void* address, std::size_t bytes);
void note_unmapping(const void* address, std::size_t bytes);

}  // namespace bytelane::profile::agent
