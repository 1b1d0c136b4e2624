#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "system/kernel.hpp"
#include "system/nvml.hpp"

// Commands describe their options as data, so that only one file pays for the parser's header.
namespace bytelane::cli {

namespace exit_status {
inline constexpr int done = 0;
inline constexpr int failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int nothing_measurable = 3;
inline constexpr int check_failed = 4;
inline constexpr int signalled = 128;  // plus the signal
}  // namespace exit_status

struct Option {
  std::string names;       // "-e,--event"; the last is its key. Without a dash, a positional one.
  std::string value_name;  // empty for a flag
  std::string help;
  bool repeatable = false;
  bool takes_several = false;  // values at once: "--from a b"
};

// What the user gave. The typed getters throw Error, naming the option, on a bad value.
class Arguments {
 public:
  std::map<std::string, std::vector<std::string>> values;
  std::vector<std::string> command;  // after "--"

  [[nodiscard]] bool has(const std::string& key) const { return values.contains(key); }
  [[nodiscard]] std::vector<std::string> all(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<int> integer(const std::string& key, int least) const;
  [[nodiscard]] std::optional<std::uint64_t> size_bytes(const std::string& key) const;
  [[nodiscard]] std::optional<Nanoseconds> duration(const std::string& key) const;
  // "0.8" or "80%".
  [[nodiscard]] std::optional<double> share(const std::string& key) const;
  // "25" (GB/s), "25GB/s" or "800MB/s".
  [[nodiscard]] std::optional<double> bytes_per_second(const std::string& key) const;
  // Empty only if the option was not given.
  [[nodiscard]] std::vector<int> number_list(const std::string& key) const;
  // The position of the value among `choices`.
  [[nodiscard]] std::optional<std::size_t> choice(const std::string& key,
                                                  const std::vector<std::string>& choices) const;
  void forbid_together(const std::string& key, const std::string& other) const;
};

struct Environment {
  Kernel* kernel = nullptr;
  int out_descriptor = 1;
  int error_descriptor = 2;
  std::string nvml_library = nvml::usual_library;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<std::vector<Option>> option_sets;
  bool takes_command = false;
  std::function<int(const Arguments&, const Environment&)> run;
};

[[nodiscard]] Command stat_command();
[[nodiscard]] Command mem_command();
[[nodiscard]] Command nvlink_command();
[[nodiscard]] Command pressure_command();
[[nodiscard]] Command bandwidth_command();
[[nodiscard]] std::vector<Command> bench_commands();  // bandwidth too
[[nodiscard]] std::vector<Command> explain_commands();
[[nodiscard]] Command list_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command selftest_command();
[[nodiscard]] Command survey_command();

// The whole program. `words` leaves out its name. Returns the exit status.
[[nodiscard]] int run(std::vector<std::string> words, const Environment& environment);

}  // namespace bytelane::cli
