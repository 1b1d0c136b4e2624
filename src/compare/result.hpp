#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "base/machine_facts.hpp"

// What any kind of saved result is reduced to, so that it can be compared.
namespace bytelane::compare {

// How a figure came about. Figures that differ in any of this are not compared.
struct Basis {
  std::string method;  // "counted" (scaled or not), "estimated", "modelled", "timed"
  std::string mode;
  std::string scope;
  std::string model;  // the simulator and its caches, or where's sampler
  bool operator==(const Basis&) const = default;
};

// What a figure becomes when the two runs differ in length.
enum class Growth : std::uint8_t {
  none,            // a rate, a time for one access, a size
  run_length,      // the length itself
  commands_own,    // an amount that belongs to the command
  with_time,       // an amount of the whole machine
  with_time_twin,  // the same, beside a figure that is its rate
};

// One run of `where` or `bench` shows the error of its own samples, but not how much the next run
// would differ. This standard deviation is assumed for that.
inline constexpr double assumed_run_noise = 0.1;

// The noise that one result states for itself.
struct StatedError {
  double standard_error = 0;
  std::optional<double> freedom;  // none where it is not estimated from a few runs
};

// The allocation site of an object of `bytelane where`. Line numbers change between versions, so
// they only tell apart the objects of one function.
struct ObjectOrigin {
  std::string family;  // function and file, or a global's name
  int line = 0;
  std::string type;
  std::optional<double> bytes;
};

struct Quantity {
  std::string place;  // empty for the run as a whole
  std::string name;
  std::string unit;
  std::string key;     // what it is matched by
  std::string parent;  // the place whose total includes it
  Basis basis;
  std::string conditions;  // which may differ, with a warning: "2 threads, 1 GiB"
  Growth growth = Growth::none;
  bool is_higher_better = false;
  bool is_sum_of_objects = false;
  bool is_exact = false;  // another run would give the same
  // The standard deviation, in its unit, of an error that all runs of one batch share.
  double batch_error = 0;

  std::vector<double> runs;       // its value in each; empty if it is missing
  bool has_gap = false;           // it should have a value, but is missing or partial
  std::string missing;            // why
  std::optional<double> at_most;  // an upper bound, if it is missing
  std::optional<StatedError> stated_error;
  std::optional<ObjectOrigin> object;
};

struct KeyedFinding {
  std::string key;
  Finding finding;
};

struct Result {
  std::string name;  // its file, or the command that was run
  std::string type;  // of its JSON
  std::string subject;
  MachineFacts machine;
  int runs = 1;
  int exit_status = 0;
  std::vector<double> seconds;  // of each run; empty if that is unknown
  bool is_whole_command = false;
  bool is_guessed = false;       // `is_whole_command` is a guess: the file does not say
  bool is_undecided = false;     // `where` saw too little for findings
  bool is_idle_command = false;  // such as `sleep`, which only set the length
  std::vector<Quantity> quantities;
  std::vector<KeyedFinding> findings;
  std::optional<double> unlisted_wait;  // the most that an object without a row can have waited
};

[[nodiscard]] inline std::string key_of(const std::string& place, const std::string& name) {
  return place + '\n' + name;
}
[[nodiscard]] bool has_finding(const Result& result, std::string_view code);
[[nodiscard]] double mean_of(const std::vector<double>& values);
[[nodiscard]] std::optional<double> value_of(const Quantity& quantity);

// Throws Error if `next` is no further run of the same thing.
void append_runs(Result& all, Result next);

// Whether the user chose for how long the figure grew, so that its rate says more than its amount.
[[nodiscard]] bool grew_for_a_chosen_time(const Result& result, Growth growth);
// Each run's value over that run's length. Missing if the lengths are unknown.
[[nodiscard]] Quantity per_second(Quantity amount, const Result& result);

}  // namespace bytelane::compare
