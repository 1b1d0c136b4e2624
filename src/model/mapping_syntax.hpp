#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/dram_mapping.hpp"

// The two ways to write a mapping. Neither nests. Bad syntax throws Error.
namespace bytelane::model {

inline constexpr std::size_t most_mapping_bytes = 4096;

// For each level and each of its bits, the address bits that are XORed.
using LevelMasks = std::array<std::vector<std::uint64_t>, dram_levels.size()>;

// "row:bank:group:column", from the top bit down.
[[nodiscard]] std::vector<DramLevel> parse_level_order(std::string_view text);
// "group=6^13,14^17 bank=15-16"; semicolons may separate the levels.
[[nodiscard]] LevelMasks parse_level_masks(std::string_view text);
[[nodiscard]] std::string format_masks(const std::vector<std::uint64_t>& masks);

}  // namespace bytelane::model
