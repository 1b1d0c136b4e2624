#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "perf_text/perf_line.hpp"

namespace bytelane {

struct DramTerm {
  enum class Direction : std::uint8_t { read, write, both };
  std::string name;  // "{}" stands for a channel's number
  Direction direction = Direction::both;
  double bytes_per_count = 64;  // negative if it is taken off
};

// Events that together count all of a memory controller's traffic, once.
struct DramNames {
  std::vector<DramTerm> terms;
  std::vector<std::string> pmus;                      // none = on any PMU
  std::optional<double> impossible_bytes_per_second;  // for one PMU instance
  int most_instances = 64;                            // in a socket
  int most_sockets = 8;
  bool instances_are_channels = true;
  bool is_estimate = false;
};

struct DramTermUse {
  const DramNames* names = nullptr;  // lower addresses are preferred
  const DramTerm* term = nullptr;
  std::optional<std::string> channel;
};

// By perf's own names and the aliases in the controller table. A raw code's meaning depends on the
// CPU, which perf's output does not name.
[[nodiscard]] std::vector<DramTermUse> dram_terms_of(const std::string& event);

// The CAS counts whose own rows are given in bytes.
[[nodiscard]] std::optional<double> row_bytes_per_count(const PerfCount& count);

}  // namespace bytelane
