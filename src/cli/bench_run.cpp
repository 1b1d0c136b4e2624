#include "cli/bench_run.hpp"

#include <unistd.h>

#include "system/affinity.hpp"

namespace bytelane::cli {

BenchRun::BenchRun(const Arguments& arguments, const Environment& environment, const Effort& effort)
    : machine_(*environment.kernel),
      output_(arguments, environment),
      terminal_descriptor_(isatty(environment.error_descriptor) == 1 ? environment.error_descriptor
                                                                     : -1),
      shares_terminal_(!arguments.command.empty()),
      bench_(*environment.kernel, machine_, allowed_cpus(), effort,
             [this](const std::string& step) { show(step); }) {}

int BenchRun::finish(const std::string& results, int status) {
  show({});
  output_.finish(results);
  const auto signal = bench_.stop_signal();
  return signal ? exit_status::signalled + *signal : status;
}

void BenchRun::show(const std::string& step) {
  if (terminal_descriptor_ < 0 || (step.empty() && !is_showing_)) return;
  is_showing_ = !step.empty() && !shares_terminal_;
  const std::string line = shares_terminal_
                               ? fmt::format("bytelane: {}\n", step)
                               : fmt::format("\r{:60}\r", step.empty() ? "" : "Measuring " + step);
  static_cast<void>(write_all(terminal_descriptor_, line));  // progress may be lost
}

}  // namespace bytelane::cli
