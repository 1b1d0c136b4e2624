#include "cli/diff_runs.hpp"

#include <unistd.h>

#include <random>

#include "base/command_line.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/shared_options.hpp"
#include "cli/simulate_options.hpp"
#include "cli/stat_plan.hpp"
#include "compare/input/saved_result.hpp"
#include "compare/looks.hpp"
#include "session/measurement.hpp"
#include "sources/core/usage_events.hpp"

namespace bytelane::cli {
namespace {

using compare::Change;
using compare::Result;

std::string quoted_script(const std::string& script) { return "'" + without_value(script) + "'"; }

// Every run must get the same input, and a terminal would slow the one that prints more.
std::vector<std::string> shell_command(const std::string& script, bool shows_errors) {
  return {"/bin/sh", "-c",
          fmt::format("exec </dev/null >/dev/null{}; {}", shows_errors ? "" : " 2>&1", script)};
}

// One line on a terminal's stderr, which is wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(int descriptor) : descriptor_(isatty(descriptor) != 0 ? descriptor : -1) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { draw(""); }

  void show(int pairs, int most_pairs) const {
    constexpr std::size_t cells = 30;
    const double share = static_cast<double>(pairs) / most_pairs;
    draw(fmt::format("[{:{}}] {} of at most {} pairs", bar({}, share, 0, cells), cells, pairs,
                     most_pairs));
  }

 private:
  // Progress may be lost, so failed writes are no error.
  void draw(std::string_view text) const noexcept {
    if (descriptor_ < 0) return;
    static_cast<void>(write_all(descriptor_, "\r\x1b[K"));
    static_cast<void>(write_all(descriptor_, text));
  }

  int descriptor_;
};

class ScriptRunner {
 public:
  ScriptRunner(const Arguments& arguments, const Environment& environment)
      : kernel_(environment.kernel), machine_(*kernel_), simulation_(simulation_of(arguments)) {
    if (!simulation_)
      plan_ = stat_plan_of(arguments, environment, machine_, {Scope::command}, true);
    // Looking at the memory would disturb the times.
    std::erase_if(events_of(plan_),
                  [](const EventRowPlan& row) { return row.name == huge_share_event; });
    plan_.of<CorePlan>().ratios.clear();  // their row indices are now stale
  }

  // The first run fills caches, and is the one whose errors the user sees.
  void warm_up(const std::string& script) {
    ChildProcess child(shell_command(script, true), signals_);
    child.start();
    check(script, wait_for_exit(*kernel_, child, stop_signal), "");
  }

  // None once the user has stopped the series.
  std::optional<Result> run(const std::string& script) {
    if (stop_signal) return std::nullopt;
    const auto command = shell_command(script, false);
    const RunInfo info{.subject = quoted_script(script), .scope = Scope::command};
    Frame summary;
    int status = 0;
    if (simulation_) {
      const CallgrindRun run =
          run_under_callgrind(*kernel_, signals_, command, simulation_->caches);
      summary = summary_of(*simulation_, {run}, info);
      status = run.exit_status;
      stop_signal = run.stop_signal;
    } else {
      const RunOutcome outcome = run_measurement(
          *kernel_, machine_,
          {.plan = plan_, .command = command, .runs_command_uncounted = true, .info = info},
          signals_,
          {.on_summary = [&](const Frame& frame, const RunOutcome&) { summary = frame; }});
      status = outcome.command_status;
      stop_signal = outcome.stop_signal;
    }
    check(script, status, ", after a first run that succeeded");
    if (stop_signal) return std::nullopt;
    Result result = compare::result_of(summary);
    result.name = info.subject;
    return result;
  }

  std::optional<int> stop_signal;

 private:
  void check(const std::string& script, int status, const char* when) const {
    if (status == 0 || stop_signal) return;
    // Its own status could be 4, which would look like a failed gate.
    throw CommandError(fmt::format("{} failed with status {}{}, so its figures mean nothing",
                                   quoted_script(script), status, when),
                       status == 126 || status == 127 ? status : exit_status::failed);
  }

  Kernel* kernel_;
  Machine machine_;
  std::optional<Simulation> simulation_;
  Plan plan_;
  SignalScope signals_;
};

// The order is drawn anew for each pair, so that neither a drift nor a rhythm favours one side.
bool add_pair(ScriptRunner& runner, const std::array<std::string, 2>& commands,
              std::vector<Result>& sides) {
  std::array<std::optional<Result>, 2> pair;
  const std::size_t first = std::random_device{}() % 2;
  for (const std::size_t side : {first, 1 - first}) pair.at(side) = runner.run(commands.at(side));
  auto& [before, after] = pair;
  if (!before || !after) return false;
  if (sides.empty()) {
    sides = {std::move(*before), std::move(*after)};
  } else {
    append_runs(sides[0], std::move(*before));
    append_runs(sides[1], std::move(*after));
  }
  return true;
}

// A few pairs can show a change. Ruling one out takes more, since only some runs may be slow.
bool is_decided(const compare::Comparison& comparison, const std::vector<compare::Gate>& gates,
                bool wants_every_row) {
  constexpr int least_pairs_to_acquit = 20;
  const bool may_acquit = comparison.after.runs >= least_pairs_to_acquit;
  if (!gates.empty()) {
    return std::ranges::all_of(check_gates(gates, comparison),
                               [&](const compare::GateResult& result) {
                                 return result.outcome == compare::GateOutcome::passed
                                            ? may_acquit
                                            : result.outcome != compare::GateOutcome::too_noisy;
                               });
  }
  bool has_change = false;
  for (const Change& change : comparison.changes) {
    if (!wants_every_row && change.unit != "seconds") continue;
    if (change.verdict == compare::Verdict::unclear) return false;
    has_change = has_change || change.is_real();
  }
  return has_change || may_acquit;
}

void note_short_commands(compare::Comparison& comparison, const std::vector<Result>& sides) {
  constexpr double least_seconds = 0.02;
  for (const Result& side : sides) {
    if (side.seconds.empty() || compare::mean_of(side.seconds) >= least_seconds) continue;
    comparison.findings.push_back({"short_command", Severity::note, side.name,
                                   fmt::format("it takes only {}, including the shell's start-up, "
                                               "so changes look smaller than they are",
                                               format_seconds(compare::mean_of(side.seconds))),
                                   "give it more work"});
    return;
  }
}

}  // namespace

RunComparison compare_commands(const std::array<std::string, 2>& commands,
                               const std::vector<compare::Gate>& gates, const Arguments& arguments,
                               const Environment& environment) {
  const bool is_modelled = arguments.has(simulate_option);
  const int most_pairs = arguments[most_pairs_option].value_or(is_modelled ? 1 : 40);
  const bool wants_every_row =
      is_modelled || arguments.has(event_option) || arguments.has(metric_option);
  ScriptRunner runner(arguments, environment);
  for (const std::string& script : commands) {
    if (trim(script).empty()) throw bad_input("--run takes two commands, but one is empty");
  }
  for (const std::string& script : commands) {
    if (!runner.stop_signal) runner.warm_up(script);
  }

  const ProgressBar progress(environment.error_descriptor);
  std::vector<Result> sides;
  RunComparison outcome;
  int pairs = 0;
  for (const compare::Look& look : compare::looks_within(most_pairs)) {
    for (; pairs < look.pairs; ++pairs) {
      progress.show(pairs, most_pairs);
      if (!add_pair(runner, commands, sides)) break;
    }
    if (sides.empty()) {
      throw CommandError("stopped before the first pair of runs was done",
                         exit_status::signalled + runner.stop_signal.value_or(0));
    }
    outcome = {compare_results(sides[0], sides[1], {true, look.error_rate}), runner.stop_signal};
    if (runner.stop_signal || is_decided(outcome.comparison, gates, wants_every_row)) break;
  }
  note_short_commands(outcome.comparison, sides);
  return outcome;
}

}  // namespace bytelane::cli
