#include "events/kernel_driver.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace bytelane {
namespace {

bool turns_off(std::string option, const Driver& driver) {
  std::ranges::replace(option, '-', '_');  // the kernel takes either
  const auto parts = split(option, '=');
  const auto key = parts.front();
  if (key == fmt::format("{}.uncore_no_discover", driver.module)) {
    return parts.size() == 1 || parts.back().find_first_of("0nN") != 0;
  }
  std::string_view fatal_values;
  if (key == "initcall_blacklist") fatal_values = driver.initcalls;
  if (key == "clearcpuid") fatal_values = driver.cpu_features;
  if (key == "module_blacklist" || key.ends_with(".blacklist")) fatal_values = driver.module;
  const auto values = split(parts.back(), ',');
  return std::ranges::find_first_of(values, words(fatal_values)) != values.end();
}

}  // namespace

std::optional<Driver> driver_for(const Machine& machine, std::span<const Driver> drivers) {
  const auto driver = std::ranges::find(drivers, machine.cpu().vendor, &Driver::vendor);
  return driver == drivers.end() ? std::nullopt : std::optional(*driver);
}

void add_command_line_options(std::vector<Reason>& reasons, const Machine& machine,
                              const Driver& driver) {
  const std::string command_line = machine.read("/proc/cmdline").value_or("");
  for (const auto option : words(command_line)) {
    if (!turns_off(std::string(option), driver)) continue;
    reasons.push_back(
        {fmt::format("the kernel's command line turns the driver off: {}", option),
         "take it out of the boot options (GRUB_CMDLINE_LINUX in /etc/default/grub) and reboot"});
  }
}

std::optional<Reason> perf_is_absent(const Machine& machine) {
  if (!machine.is_live() || !machine.pmu_names().empty()) return std::nullopt;
  if (machine.read("/proc/sys/kernel/perf_event_paranoid")) {
    return Reason{"/sys/bus/event_source cannot be read, so no PMU can be found",
                  "mount sysfs: sudo mount -t sysfs sysfs /sys"};
  }
  return Reason{"this kernel has no perf events", "use a kernel built with CONFIG_PERF_EVENTS"};
}

}  // namespace bytelane
