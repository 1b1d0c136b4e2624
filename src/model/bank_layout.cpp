#include "model/bank_layout.hpp"

#include <fmt/format.h>

#include <bit>

namespace bytelane::model {

std::vector<Swizzle> swizzles_to_try(unsigned width_bytes, unsigned source_bits) {
  const auto bank_bits =
      static_cast<unsigned>(std::countr_zero(elements_across_banks(width_bytes)));
  std::vector<Swizzle> swizzles;
  for (unsigned bits = 1; bits <= bank_bits; ++bits) {
    for (unsigned target_bit = 0; target_bit + bits <= bank_bits; ++target_bit) {
      for (unsigned source_bit = 0; source_bit < source_bits; ++source_bit) {
        swizzles.push_back({bits, target_bit, source_bit});
      }
    }
  }
  return swizzles;
}

std::string swizzle_text(const Swizzle& swizzle, std::string_view target, std::string_view source) {
  std::string flip(source);
  if (swizzle.source_bit > 0) flip = fmt::format("({} >> {})", flip, swizzle.source_bit);
  flip = fmt::format("({} & {})", flip, swizzle.mask());
  if (swizzle.target_bit > 0) flip = fmt::format("({} << {})", flip, swizzle.target_bit);
  return fmt::format("{} ^ {}", target, flip);
}

bool are_distinct(std::vector<std::int32_t> places) {
  std::ranges::sort(places);
  return std::ranges::adjacent_find(places) == places.end();
}

}  // namespace bytelane::model
