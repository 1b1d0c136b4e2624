#include "cli/shared_options.hpp"

#include "events/event_file.hpp"

namespace bytelane::cli {

Option sysroot_option() {
  return {"--sysroot", "DIR", "Read DIR/sys and DIR/proc in place of this machine's"};
}

Machine machine_of(const Arguments& arguments, const Environment& environment) {
  if (arguments.text("--sysroot") == "") throw bad_input("--sysroot takes a directory, not ''");
  return Machine(*environment.kernel, arguments.text("--sysroot").value_or(""));
}

Option event_file_option() {
  return {"--event-file", "FILE", "More event names: Intel's or Arm's JSON, as published", true};
}

Resolver resolver_of(const Arguments& arguments, const Machine& machine) {
  std::vector<Definition> definitions;
  for (const auto& path : arguments.all("--event-file")) {
    for (auto& definition : load_event_file(machine, path)) {
      definitions.push_back(std::move(definition));
    }
  }
  return Resolver(machine, std::move(definitions));
}

std::vector<Option> sampling_options() {
  return {{"--interval", "TIME", "Print every TIME: 0.5 (seconds) or 100ms"},
          {"-I,--interval-print", "MS", "The same in milliseconds, as in perf"},
          {"--duration", "TIME", "Stop counting after TIME; 0 = at Ctrl-C"},
          {"--dry-run", "", "Print the counters that would be opened, and open none"},
          sysroot_option()};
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

}  // namespace bytelane::cli
