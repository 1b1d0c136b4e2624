#include "cli/shared_options.hpp"

#include "events/event_file.hpp"
#include "system/input_file.hpp"

namespace bytelane::cli {

Option sysroot_option() {
  return {"--sysroot", "DIR", "Read DIR/sys, DIR/proc and DIR/run/udev in place of this machine's"};
}

Machine machine_of(const Arguments& arguments, const Environment& environment) {
  if (arguments.text("--sysroot") == "") throw bad_input("--sysroot takes a directory, not ''");
  return Machine(*environment.kernel, arguments.text("--sysroot").value_or(""));
}

std::vector<EventGroup> event_groups_in(const std::vector<std::string>& lists) {
  std::vector<EventGroup> groups;
  for (const auto& list : lists) {
    for (auto& group : parse_events(list)) groups.push_back(std::move(group));
  }
  return groups;
}

Option event_file_option() {
  return input_option("--event-file", "More event names: Intel's or Arm's JSON, as published",
                      Repeats::option);
}

Resolver resolver_of(const Arguments& arguments, const Machine& machine) {
  std::vector<Definition> definitions;
  for (const auto& path : arguments.all("--event-file")) {
    InputFile file(path);
    for (auto& definition :
         parse_event_file(machine, file.name(), file.read_text(most_event_file_bytes))) {
      definitions.push_back(std::move(definition));
    }
  }
  return Resolver(machine, std::move(definitions));
}

std::vector<Option> timing_options() {
  return {{"--interval", "TIME", "Sample every TIME: 0.5 (seconds) or 100ms"},
          {"-I,--interval-print", "MS", "The same in milliseconds, as in perf"},
          {"--duration", "TIME", "Stop counting after TIME; 0 = at Ctrl-C"}};
}

std::vector<Option> sampling_options() {
  std::vector<Option> options = timing_options();
  options.push_back({"--dry-run", "", "Print the counters that would be opened, and open none"});
  options.push_back(sysroot_option());
  return options;
}

Schedule schedule_of(const Arguments& arguments, const Schedule& defaults) {
  if (arguments.has("--sysroot") && !arguments.has("--dry-run")) {
    throw bad_input("--sysroot describes another machine, so here it needs --dry-run");
  }
  arguments.forbid_together("--interval", "--interval-print");
  Schedule schedule = arguments.command.empty() ? defaults : Schedule{};
  if (const auto milliseconds = arguments.integer("--interval-print", 1)) {
    schedule.interval = std::chrono::milliseconds(*milliseconds);
  }
  if (const auto interval = arguments.duration("--interval")) {
    if (*interval < std::chrono::milliseconds(1)) {
      throw bad_input("--interval must be at least 1ms");
    }
    schedule.interval = interval;
  }
  if (const auto duration = arguments.duration("--duration")) {
    schedule.duration = *duration == Nanoseconds::zero() ? std::nullopt : duration;
  }
  return schedule;
}

Option threshold_option() {
  return {"--threshold", "SHARE", "HIGH is above this share of the limit; default: 0.8"};
}

std::vector<Option> verdict_options() {
  return {threshold_option(),
          one_of({severity_names.begin(), severity_names.end()},
                 {"--fail-on", "SEVERITY",
                  "Exit with 4 on a finding this bad: note, warning or error"})};
}

Thresholds thresholds_of(const Arguments& arguments, const Thresholds& defaults) {
  const double high = arguments.share("--threshold").value_or(defaults.high);
  const double low = arguments.share("--low-threshold").value_or(std::min(defaults.low, high));
  if (low > high) throw bad_input("--low-threshold must not be above --threshold, {}", high);
  return {high, low};
}

}  // namespace bytelane::cli
