#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "system/kernel.hpp"
#include "system/nvml.hpp"

namespace bytelane::cli {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int nothing_measurable = 3;
inline constexpr int check_failed = 4;
inline constexpr int signalled = 128;  // plus the signal
}  // namespace exit_status

struct Environment {
  Kernel* kernel = nullptr;
  int out_descriptor = 1;
  int error_descriptor = 2;
  std::string nvml_library = nvml::usual_library;
};

// An option of perf that a command does not support, with what to use instead.
struct RefusedOption {
  const char* names;  // with blanks between them
  const char* advice;
};

struct Command {
  std::string name;  // "stat"; in a group, "bench latency"
  std::string summary;
  std::string example;
  Options options;
  bool takes_command = false;
  std::function<int(const Arguments&, const Environment&)> run;
  bool stands_for_group = false;  // runs when only the group's name is given
  std::vector<RefusedOption> refused;

  [[nodiscard]] std::string group() const { return name.substr(0, name.find(' ')); }
};

[[nodiscard]] Command stat_command();
[[nodiscard]] Command ps_command();
[[nodiscard]] Command mem_command();
[[nodiscard]] Command nvlink_command();
[[nodiscard]] Command links_command();
[[nodiscard]] Command top_command();
[[nodiscard]] Command record_command();
[[nodiscard]] Command report_command();
[[nodiscard]] Command diff_command();
[[nodiscard]] Command serve_command();
[[nodiscard]] Command where_command();
[[nodiscard]] Command pressure_command();

[[nodiscard]] Command bandwidth_command();
[[nodiscard]] std::vector<Command> bench_commands();  // bandwidth too
[[nodiscard]] std::vector<Command> explain_commands();
[[nodiscard]] Command list_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command selftest_command();
[[nodiscard]] Command survey_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] std::vector<Command> all_commands();

// The whole program. `words` leaves out its name. Returns the exit status.
[[nodiscard]] int run(std::vector<std::string> words, const Environment& environment);

}  // namespace bytelane::cli
