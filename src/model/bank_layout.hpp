#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/bank_model.hpp"

// Ways to move the elements of a shared array. Each is one-to-one for every index.
namespace bytelane::model {

// Leaves a gap after every row.
struct Padding {
  std::uint32_t row_elements = 0;
  std::uint32_t gap_elements = 0;
  [[nodiscard]] std::uint32_t operator()(std::uint32_t index) const {
    return index + (index / row_elements * gap_elements);
  }
};

// Flips `bits` bits of an index, from `target_bit` up, by higher ones, from `source_bit` up.
struct Swizzle {
  unsigned bits = 0;
  unsigned target_bit = 0;
  unsigned source_bit = 0;
  [[nodiscard]] std::uint32_t mask() const { return (1U << bits) - 1; }
  // No element leaves its aligned block of this many.
  [[nodiscard]] std::uint32_t block_elements() const { return 1U << (target_bit + bits); }
  [[nodiscard]] std::uint32_t operator()(std::uint32_t index) const {
    return index ^ (((index >> source_bit) & mask()) << target_bit);
  }
};

// Elements that fill the banks once. A gap or a flip beyond that changes no bank.
[[nodiscard]] inline std::uint32_t elements_across_banks(unsigned width_bytes) {
  return shared_banks * bank_word_bytes / width_bytes;
}

// The swizzles worth trying, the simplest first, with `source_bit` from 0 to below `source_bits`.
[[nodiscard]] std::vector<Swizzle> swizzles_to_try(unsigned width_bytes, unsigned source_bits);
// "target ^ ((source >> 5) & 31)"
[[nodiscard]] std::string swizzle_text(const Swizzle& swizzle, std::string_view target,
                                       std::string_view source);

[[nodiscard]] bool are_distinct(std::vector<std::int32_t> places);

template <typename Layout>
[[nodiscard]] WarpAccess moved(WarpAccess access, const Layout& place_of) {
  for (auto& address : access.byte_addresses) {
    if (!address) continue;
    address =
        static_cast<std::uint32_t>(place_of(*address / access.width_bytes)) * access.width_bytes;
  }
  return access;
}

template <typename Layout>
[[nodiscard]] bool ends_conflicts(std::span<const WarpAccess> accesses, const Layout& place_of) {
  return std::ranges::all_of(accesses, [&](const WarpAccess& access) {
    return bank_cost(moved(access, place_of)).conflicts() == 0;
  });
}

}  // namespace bytelane::model
