#pragma once

#include <cstdint>

// How many aligned units an access touches. Arithmetic only: nothing is measured.
namespace bytelane::model {

// Each is a power of two.
struct UnitSizes {
  std::uint64_t bus_bytes = 8;
  std::uint64_t burst_bytes = 64;
  std::uint64_t line_bytes = 64;
  std::uint64_t page_bytes = 4096;
};

struct UnitsTouched {
  std::uint64_t unit_bytes = 0;
  std::uint64_t count = 0;
  std::uint64_t least = 0;  // at the best address
};

struct Alignment {
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;
  UnitsTouched bus_words;
  UnitsTouched bursts;
  UnitsTouched cache_lines;
  UnitsTouched pages;
  // Any multiple of this is an address at which every count is the least.
  std::uint64_t sufficient_alignment_bytes = 0;
};

// Throws Error for an empty access, one past the last address, or a bad unit.
[[nodiscard]] Alignment explain_alignment(std::uint64_t address, std::uint64_t size_bytes,
                                          const UnitSizes& units = {});

}  // namespace bytelane::model
