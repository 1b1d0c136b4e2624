#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.hpp"

namespace bytelane::cli {

[[nodiscard]] Command explain_dram_command();
[[nodiscard]] Command explain_address_command();
[[nodiscard]] Command explain_align_command();
[[nodiscard]] Command explain_banks_command();

// Throws Error if it is missing, or neither decimal nor 0x and hexadecimal.
[[nodiscard]] std::uint64_t required_address(const Arguments& arguments, const std::string& key);
// A whole number from 1 up.
[[nodiscard]] std::optional<unsigned> positive_count(const Arguments& arguments,
                                                     const std::string& key);

}  // namespace bytelane::cli
