#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bytelane {

enum class Severity : std::uint8_t { note, warning, error };

inline constexpr std::array severity_names{"note", "warning", "error"};

[[nodiscard]] inline const char* name_of(Severity severity) {
  return severity_names.at(static_cast<std::size_t>(severity));
}

struct Finding {
  std::string code;
  Severity severity = Severity::note;
  std::string where;
  std::string evidence;
  std::string advice;
  std::optional<double> start_seconds;  // of an episode
  std::optional<double> duration_seconds;
  bool is_of_the_mean = false;  // it may not hold at any one moment
  // The rows that it is about, unless `where` is the name of the only one.
  std::vector<std::string> rows;

  // Another episode of the same thing in the same place.
  [[nodiscard]] bool repeats(const Finding& other) const {
    return start_seconds && other.start_seconds && code == other.code && where == other.where &&
           advice == other.advice;
  }
  bool operator==(const Finding&) const = default;
};

}  // namespace bytelane
