#include "cli/where.hpp"

#include <fmt/ranges.h>

#include "analysis/uncounted_work.hpp"
#include "base/command_line.hpp"
#include "base/errors.hpp"
#include "cli/output.hpp"
#include "profile/hardware/perf_data.hpp"
#include "profile/lookahead/lookahead.hpp"
#include "profile/lookahead/program_kind.hpp"
#include "profile/report/build_report.hpp"
#include "profile/timer/timer.hpp"
#include "profile/views/views.hpp"
#include "system/descendant_watch.hpp"
#include "system/machine.hpp"

namespace bytelane::profile {
namespace {

using cli::Arguments;

struct Sampled {
  Evidence evidence;
  std::string subject;
  int exit_status = cli::exit_status::done;
};

Sampled sample_command(const Arguments& arguments, Kernel& kernel, Binaries& binaries,
                       const std::string& folder) {
  const SignalScope signals;
  const std::string subject = fmt::format("{}", fmt::join(without_values(arguments.command), " "));
  const std::string program = without_value(arguments.command.front());
  const bool wants_timer = arguments.has(cli::sampler_option, cli::SamplerChoice::timer);
  const auto obstacle = wants_timer ? std::nullopt : preloading_obstacle(arguments.command.front());
  if (!wants_timer && !obstacle) {
    LookaheadRun run(kernel, folder + "/libbytelane_agent.so");
    ChildProcess command(arguments.command, signals, run.variables());
    const DescendantWatch descendants(command);
    Evidence evidence = run.sample(binaries, command);
    if (descendants.sees_survivors()) evidence.notes.push_back(note_on(Uncounted::descendants));
    return {std::move(evidence), subject, command.status().value_or(0)};
  }

  const std::string why = fmt::format("look-ahead cannot sample it: {}", obstacle.value_or(""));
  if (arguments.has(cli::sampler_option, cli::SamplerChoice::lookahead)) {
    throw located(program, unavailable({why, "use --sampler timer"}));
  }
  ChildProcess command(arguments.command, signals);
  const DescendantWatch descendants(command);
  try {
    Evidence evidence = sample_command_by_timer(kernel, binaries, command);
    if (descendants.sees_survivors()) evidence.notes.push_back(note_on(Uncounted::descendants));
    if (obstacle) {
      evidence.notes.insert(evidence.notes.begin(), {"timer_used", Severity::note, program, why});
    }
    return {std::move(evidence), subject, command.status().value_or(0)};
  } catch (const Error& error) {
    if (!obstacle || error.kind() != ErrorKind::unavailable) throw;
    throw located(fmt::format("{}: {}, and the timer sampler failed too", program, why), error);
  }
}

Sampled sample(const Arguments& arguments, Kernel& kernel, Binaries& binaries,
               const std::string& folder) {
  if (const auto path = arguments[cli::samples_option])
    return {read_perf_data(binaries, *path), *path};
  if (!arguments.has(cli::sampled_pids_option))
    return sample_command(arguments, kernel, binaries, folder);
  const std::vector<int> processes = arguments[cli::sampled_pids_option];
  auto duration = arguments[cli::sampled_time_option];
  if (duration == Nanoseconds::zero()) duration.reset();
  const SignalScope signals;
  return {sample_processes_by_timer(kernel, binaries, processes, duration),
          "process " + format_number_list(processes)};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cli::WhereEntry bytelane_where;

int bytelane_where(const Arguments& arguments, const cli::Environment& environment,
                   const std::string& folder) {
  const auto top = arguments[cli::top_option];
  cli::Output output(arguments, environment);
  auto page = cli::file_output(arguments, cli::html_option, environment);
  auto folded = cli::file_output(arguments, cli::folded_option, environment);

  Binaries binaries;
  const Sampled sampled = sample(arguments, *environment.kernel, binaries, folder);
  Report report = build_report(sampled.evidence, sampled.subject);
  report.is_attached = arguments.has(cli::sampled_pids_option);
  report.exit_status = sampled.exit_status;
  if (!arguments.has(cli::samples_option)) report.machine = facts_of(Machine(*environment.kernel));
  output.finish(render(output.style(), report, top));
  if (page) page->finish(where_page(report));
  if (folded) folded->finish(folded_stacks(report));
  return sampled.exit_status;
}

}  // namespace bytelane::profile
