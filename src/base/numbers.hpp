#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Parsers take the whole text or nothing, and ignore the locale.
namespace bytelane {

using Nanoseconds = std::chrono::nanoseconds;

[[nodiscard]] inline double to_seconds(Nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

// Decimal, or hexadecimal after "0x".
[[nodiscard]] std::optional<std::uint64_t> parse_unsigned(std::string_view text);
// Hexadecimal, with or without "0x".
[[nodiscard]] std::optional<std::uint64_t> parse_hex(std::string_view text);
// As parse_unsigned, but not "0010": leading zeros mark hexadecimal that has lost its prefix.
[[nodiscard]] std::optional<std::uint64_t> parse_address(std::string_view text);
[[nodiscard]] std::optional<int> parse_int(std::string_view text);
// Finite values only.
[[nodiscard]] std::optional<double> parse_double(std::string_view text);
// "64", "4KiB", "1GB" (1e9 bytes), "1G" (a GiB).
[[nodiscard]] std::optional<std::uint64_t> parse_size_bytes(std::string_view text);
// "25" (GB/s), "25GB/s", "800 MB/s". From 1 MB/s to 100 TB/s, to catch a wrong unit.
[[nodiscard]] std::optional<double> parse_bytes_per_second(std::string_view text);
// "0.5" (seconds), "100ms", "2s", "5m", "1h".
[[nodiscard]] std::optional<Nanoseconds> parse_duration(std::string_view text);

// The kernel's list syntax, "0-3,8". The result is sorted and has no repeats.
[[nodiscard]] std::optional<std::vector<int>> parse_number_list(std::string_view text);
[[nodiscard]] std::string format_number_list(const std::vector<int>& sorted);

}  // namespace bytelane
