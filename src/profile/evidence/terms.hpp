#pragma once

#include <array>
#include <cstdint>
#include <optional>

// Terms that `where`'s samplers, report and views have in common. A "share" is a fraction of the
// run's CPU time. A "wait" is time stalled on memory. A "site" is a place in the code that accesses
// data. A "touch" is the offset and size of one access.
namespace bytelane::profile {

inline constexpr std::uint64_t line_bytes = 64;
// A block this large is an array of its own; smaller ones are grouped by where they were allocated.
inline constexpr std::uint64_t least_array_bytes = 64U << 10U;

enum class Sampler : std::uint8_t { lookahead, timer, hardware };
enum class Storage : std::uint8_t { heap, global, stack, mapping };
enum class Pattern : std::uint8_t { sequential, strided, chase, irregular };

inline constexpr std::array sampler_names{"lookahead", "timer", "hardware"};
inline constexpr std::array storage_names{"heap", "global", "stack", "mapping"};
inline constexpr std::array pattern_names{"sequential", "strided", "chase", "irregular"};

// Of a stride. Unlike std::abs, it is defined for the most negative value too.
[[nodiscard]] constexpr std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? -static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

struct AccessShape {
  std::optional<Pattern> pattern;
  std::optional<std::int64_t> stride_bytes;   // of the loop as it was written, not as unrolled
  std::optional<double> used_bytes_per_line;  // by the whole loop, before it moves on
};

// How far look-ahead got, and what it cost. lookahead/records.hpp explains what a burst is.
struct BurstCounts {
  std::uint64_t bursts = 0;
  std::uint64_t instructions = 0;
  std::uint64_t skipped_instructions = 0;  // unknown ones, whose results were marked unknown
  std::uint64_t ended_by_unknown = 0;      // bursts that an unknown instruction or result ended
  double own_seconds = 0;  // overhead in the program: bursts, and recording allocations
};

}  // namespace bytelane::profile
