#include "events/missing_hardware.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "events/tables.hpp"

namespace bytelane {
namespace {

struct Driver {
  std::string_view vendor;
  std::string_view module;  // empty = always built in
  std::string_view pmu_prefixes;
  std::string_view initcalls;
  std::string_view cpu_features;  // by name and by bit, as clearcpuid= takes them
  std::string_view modular_since;
};

constexpr auto core_drivers = std::to_array<Driver>({
    {intel_vendor, "", "", "init_hw_perf_events", "arch_perfmon 107"},
    {amd_vendor, "", "", "init_hw_perf_events"},
    {arm_vendor, "", "", "armv7_pmu_driver_init armv8_pmu_driver_init arm_pmu_acpi_init"},
});

constexpr auto uncore_drivers = std::to_array<Driver>({
    {intel_vendor, "intel_uncore", "uncore_", "intel_uncore_init", "", "4.7"},
    {amd_vendor, "amd_uncore", "amd_df amd_umc", "amd_uncore_init", "topoext 214 perfctr_nb 216",
     "5.15"},
});

std::optional<Driver> driver_for(const Machine& machine, std::span<const Driver> drivers) {
  const auto driver = std::ranges::find(drivers, machine.cpu().vendor, &Driver::vendor);
  return driver == drivers.end() ? std::nullopt : std::optional(*driver);
}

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

bool offers_pmus(const Machine& machine, const Driver& driver) {
  return std::ranges::any_of(machine.pmu_names(), [&](const std::string& name) {
    return std::ranges::any_of(words(driver.pmu_prefixes),
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
  });
}

bool is_loaded(const Machine& machine, const Driver& driver) {
  return offers_pmus(machine, driver) ||
         machine.has_directory(fmt::format("/sys/module/{}", driver.module)) ||
         contains("\n" + machine.read("/proc/modules").value_or(""),
                  fmt::format("\n{} ", driver.module));
}

std::optional<Reason> perf_is_absent(const Machine& machine) {
  if (!machine.is_live() || !machine.pmu_names().empty()) return std::nullopt;
  if (machine.read("/proc/sys/kernel/perf_event_paranoid")) {
    return Reason{"/sys/bus/event_source cannot be read, so no PMU can be found",
                  "mount sysfs: sudo mount -t sysfs sysfs /sys"};
  }
  return Reason{"this kernel has no perf events", "use a kernel built with CONFIG_PERF_EVENTS"};
}

// Built into an older kernel, it would have found the controllers if it knew the CPU.
bool can_be_loaded(const Machine& machine, const Driver& driver) {
  const auto release = machine.read("/proc/sys/kernel/osrelease");
  return !release || !natural_less(*release, std::string(driver.modular_since));
}

std::vector<Reason> why_driver_is_silent(const Machine& machine, const Driver& driver) {
  std::vector<Reason> reasons;
  add_command_line_options(reasons, machine, driver);
  if (machine.cpu().under_hypervisor) return reasons;  // it would refuse to load
  if (!is_loaded(machine, driver) && can_be_loaded(machine, driver)) {
    reasons.push_back(
        {fmt::format("the {} module is not loaded", driver.module),
         fmt::format("sudo modprobe {} (if that finds no device, the kernel is older than the CPU)",
                     driver.module)});
  } else if (reasons.empty()) {
    reasons.push_back(
        {fmt::format("the kernel's {} driver found no memory controller", driver.module),
         "the kernel may be older than the CPU, or the firmware hides the "
         "controllers' PCI devices: look for a setting that shows them"});
  }
  return reasons;
}

}  // namespace

std::vector<Reason> why_no_core_pmu(const Machine& machine) {
  if (!machine.core_pmus().empty()) return {};
  if (auto absent = perf_is_absent(machine)) return {std::move(*absent)};
  std::vector<Reason> reasons;
  if (machine.cpu().under_hypervisor) {
    reasons.push_back({"this virtual machine has no PMU: its hypervisor passes on no core counters",
                       "root will not help: turn on the virtual PMU (QEMU: -cpu host), or use an "
                       "instance type that has one"});
  }
  if (const auto driver = driver_for(machine, core_drivers)) {
    add_command_line_options(reasons, machine, *driver);
  }
  if (reasons.empty()) {
    reasons.push_back({"the kernel found no core PMU on " + describe(machine.cpu()),
                       "root will not help; the boot log says why: dmesg | grep -iE 'pmu|perf'"});
  }
  return reasons;
}

std::vector<Reason> why_no_memory_controllers(const Machine& machine) {
  const ControllerTable* table = controller_table_for(machine.cpu());
  if (table != nullptr && !machine.pmus_called(table->pmu).empty()) return {};
  if (auto absent = perf_is_absent(machine)) return {std::move(*absent)};
  const auto driver = driver_for(machine, uncore_drivers);
  std::vector<Reason> reasons;
  const bool driver_is_silent = table != nullptr || !driver || !offers_pmus(machine, *driver);
  if (driver_is_silent && machine.cpu().under_hypervisor) {
    reasons.push_back({"this is a virtual machine, and guests are not given memory-controller PMUs",
                       "root will not help: measure on the host or on a bare-metal instance"});
  }
  if (table == nullptr) {
    reasons.push_back(
        {"bytelane has no memory-controller table for " + describe(machine.cpu()),
         "it has tables for Intel servers from Sandy Bridge-EP to Cascade Lake; any event that "
         "'bytelane list' shows can still be counted with 'bytelane stat -e'"});
  }
  if (driver_is_silent && driver) {
    for (auto& reason : why_driver_is_silent(machine, *driver)) {
      reasons.push_back(std::move(reason));
    }
  }
  return reasons;
}

}  // namespace bytelane
