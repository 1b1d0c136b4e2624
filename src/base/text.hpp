#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bytelane {

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
[[nodiscard]] bool is_digits(std::string_view text);  // one or more

[[nodiscard]] std::string_view trim(std::string_view text);
// Keeps empty pieces, so that "a,,b" can be refused.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::vector<std::string_view> words(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view left, std::string_view right);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
[[nodiscard]] constexpr std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}
[[nodiscard]] bool is_glob(std::string_view pattern);
[[nodiscard]] bool matches_glob(std::string_view pattern, std::string_view text);
// The digits that `name` has where `pattern` has `gap`, or "" if the pattern has no gap. None if
// the name does not match.
[[nodiscard]] std::optional<std::string_view> digits_in_gap(std::string_view pattern,
                                                            std::string_view gap,
                                                            std::string_view name);

// Orders "imc_2" before "imc_10".
[[nodiscard]] bool natural_less(const std::string& left, const std::string& right);

// The value on the first "key: value" line with that key, as in /proc/cpuinfo.
[[nodiscard]] std::optional<std::string_view> keyed_value(std::string_view text,
                                                          std::string_view key);

// Valid UTF-8 that cannot drive a terminal. ASCII's control characters and bytes that are not UTF-8
// become \xNN; other control characters and those that reorder text become \uNNNN.
[[nodiscard]] std::string printable(std::string_view text);

// "did you mean 'X'?" for the candidate nearest to `typed`; empty if none is close.
[[nodiscard]] std::string suggestion(std::string_view typed,
                                     const std::vector<std::string>& candidates);

// The byte-order mark that `bytes` start with, if it is one of UTF-16's; else empty.
[[nodiscard]] std::string_view utf16_mark_of(std::string_view bytes);

// A text file's bytes as UTF-8: drops a byte-order mark and converts UTF-16, as Windows saves it.
// Throws Error, with `file`, if that is invalid.
[[nodiscard]] std::string to_utf8(std::string_view file, std::string_view bytes);

}  // namespace bytelane
