#pragma once

#include <array>
#include <cstdint>

namespace bytelane {

enum class Status : std::uint8_t { ok, high, idle, down, empty, unknown };

[[nodiscard]] inline const char* name_of(Status status) {
  static constexpr std::array names{"OK", "HIGH", "IDLE", "DOWN", "EMPTY", "UNKNOWN"};
  return names.at(static_cast<std::size_t>(status));
}

// Shares of a limit.
struct Thresholds {
  double high = 0.8;
  double low = 0.1;
};

}  // namespace bytelane
