#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bytelane {

// One count that `perf stat` printed.
struct PerfCount {
  enum class State : std::uint8_t { counted, not_counted, not_supported };

  std::optional<double> time_seconds;  // with -I
  std::string place;                   // "S0", "CPU3"; empty = all
  std::string event;
  std::string unit;
  State state = State::counted;
  double value = 0;  // as perf scaled it
  double running_fraction = 1;
};

struct PerfOutput {
  std::vector<PerfCount> counts;
  std::string subject;  // "'system wide'"; only the plain form has it
  std::optional<double> elapsed_seconds;
};

// Plain, -x with any separator, or -j. None if no line is perf's; throws Error, with the line, if
// only some are.
[[nodiscard]] std::optional<PerfOutput> parse_perf_stat(const std::string& file,
                                                        std::string_view text);

// One line of each form; none if it is no count.
[[nodiscard]] std::optional<PerfCount> parse_plain_count(std::string_view line, bool has_time);
[[nodiscard]] std::optional<PerfCount> parse_separated_count(std::string_view line,
                                                             std::string_view separator);
[[nodiscard]] std::optional<PerfCount> parse_json_count(std::string_view line);

}  // namespace bytelane
