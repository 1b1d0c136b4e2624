#include <algorithm>
#include <bit>
#include <limits>

#include "base/errors.hpp"
#include "bytelane/alignment_model.hpp"

namespace bytelane::model {

Alignment explain_alignment(std::uint64_t address, std::uint64_t size_bytes,
                            const UnitSizes& units) {
  if (size_bytes == 0) throw bad_input("an access has at least one byte");
  if (size_bytes - 1 > std::numeric_limits<std::uint64_t>::max() - address) {
    throw bad_input("{} bytes at {:#x} run past the last 64-bit address", size_bytes, address);
  }
  std::uint64_t sufficient_bytes = 1;
  const auto touched = [&](const char* name, std::uint64_t unit_bytes) {
    if (!std::has_single_bit(unit_bytes)) {
      throw bad_input("the {} must be a power of two bytes, not {}", name, unit_bytes);
    }
    // Starting on a multiple of this leaves room for the part that does not fill a unit.
    const std::uint64_t tail_bytes = ((size_bytes - 1) % unit_bytes) + 1;
    sufficient_bytes = std::max(sufficient_bytes, std::bit_ceil(tail_bytes));
    return UnitsTouched{
        .unit_bytes = unit_bytes,
        .count = ((address + (size_bytes - 1)) / unit_bytes) - (address / unit_bytes) + 1,
        .least = ((size_bytes - 1) / unit_bytes) + 1};
  };
  return {.address = address,
          .size_bytes = size_bytes,
          .bus_words = touched("bus width", units.bus_bytes),
          .bursts = touched("burst", units.burst_bytes),
          .cache_lines = touched("cache line", units.line_bytes),
          .pages = touched("page", units.page_bytes),
          .sufficient_alignment_bytes = sufficient_bytes};
}

}  // namespace bytelane::model
