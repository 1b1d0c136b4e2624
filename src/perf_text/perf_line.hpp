#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bytelane {

// One count that `perf stat` printed.
struct PerfCount {
  enum class State : std::uint8_t { counted, not_counted, not_supported };

  std::optional<double> time_seconds;  // with -I
  std::string place;                   // "S0", "CPU3", or a thread's "name-42"; empty = all
  bool is_thread = false;
  std::optional<int> cpus;  // that were added up for the place
  std::string event;
  std::string cgroup;
  std::string unit;
  State state = State::counted;
  double value = 0;                        // as perf scaled it
  std::optional<double> running_fraction;  // perf before 4.1 has none in CSV
  std::optional<double> running_ns;        // added up like the count; only in CSV and JSON
  std::optional<double> noise;             // of -r, in the plain form: "( +- 4.66% )" is 0.0466
};

enum class PerfLineKind : std::uint8_t {
  count,
  further_metric,  // of the count above, whose share of the time may stand only here
  other_output,    // perf's, but no count
  text,            // not perf's
  unfinished,      // it starts as a count
  damaged
};

struct PerfLine {
  PerfLineKind kind = PerfLineKind::text;
  PerfCount count;
};

// The share in "( +- 4.66% )", if the line has that.
[[nodiscard]] std::optional<double> noise_in(std::string_view line);

// Any program may print a number and a word. They are a count if the word looks like an event, or
// if they are laid out as perf does it. `indent` is the number of blanks that stood before the
// line.
[[nodiscard]] PerfLine read_plain_line(std::string_view line, std::size_t indent,
                                       bool is_below_title);
// `has_intervals`: other lines have shown that a time comes first.
[[nodiscard]] PerfLine read_separated_line(std::string_view line, std::string_view separator,
                                           bool has_intervals);
[[nodiscard]] PerfLine read_json_line(std::string_view line);

}  // namespace bytelane
