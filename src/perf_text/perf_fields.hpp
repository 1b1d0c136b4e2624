#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "perf_text/perf_line.hpp"

// The fields that perf's plain, CSV and JSON lines share.
namespace bytelane::perf {

using Fields = std::span<const std::string_view>;

// With any locale's decimal and thousands separators.
[[nodiscard]] std::optional<double> localised_number(std::string_view text);
// With a decimal point or a decimal comma, and no thousands separators.
[[nodiscard]] std::optional<double> decimal_number(std::string_view text);
[[nodiscard]] bool read_value(PerfCount& count, std::string_view text);
[[nodiscard]] bool read_percentage(PerfCount& count, std::string_view text);
// Takes the place off the front, if there is one.
void read_place(PerfCount& count, Fields& fields);
// The text from the first of some fields to the last, with what stood between them.
[[nodiscard]] std::string_view joined(Fields fields);

[[nodiscard]] bool is_known_unit(std::string_view word);
// Matches the shapes of perf's own event names, not the arbitrary ones that name= allows.
[[nodiscard]] bool looks_like_event(std::string_view word);
// A letter, and punctuation within: "l1d_cache", "kmem:kmalloc", but also "notes.txt".
[[nodiscard]] bool may_be_event(std::string_view word);
[[nodiscard]] bool has_letter(std::string_view text);
[[nodiscard]] bool is_clock(std::string_view event);
// Old perf gives its clocks in milliseconds with decimals, and some new ones in nanoseconds, both
// without a unit.
void give_clock_its_unit(PerfCount& count, bool has_decimals);

}  // namespace bytelane::perf
