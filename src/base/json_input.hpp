#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

namespace bytelane {

// The vendors' event files and ours go 6 deep at most.
inline constexpr int most_json_depth = 16;

// JSON from outside, which may have comments. Throws Error with the cause; the caller adds the
// file's name. `check` sees each value as it is read, which is slow for long arrays.
[[nodiscard]] nlohmann::json parse_json(std::string_view text,
                                        const nlohmann::json::parser_callback_t& check = {});
// Throws Error for a key that is none of those words, since a misspelt key would silently get its
// default.
void check_keys(const nlohmann::json& entry, std::string_view known_keys);
// Without the library's code in front, and cut short.
[[nodiscard]] std::string cause_of(const nlohmann::json::exception& error);

}  // namespace bytelane
