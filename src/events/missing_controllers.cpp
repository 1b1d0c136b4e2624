#include "events/missing_controllers.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "events/controllers.hpp"
#include "events/kernel_driver.hpp"

namespace bytelane {
namespace {

constexpr auto uncore_drivers = std::to_array<Driver>({
    {intel_vendor, "intel_uncore", "uncore_", "intel_uncore_init", "", "4.7"},
    {amd_vendor, "amd_uncore", "amd_df amd_umc", "amd_uncore_init", "topoext 214 perfctr_nb 216",
     "5.15"},
});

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

std::vector<Reason> why_no_memory_controllers(const Machine& machine) {
  const ControllerTable* table = controller_table_for(machine.cpu());
  if (find_controllers(machine)) return {};
  if (auto absent = perf_is_absent(machine)) return {std::move(*absent)};
  const auto driver = driver_for(machine, uncore_drivers);
  std::vector<Reason> reasons;
  const bool driver_is_silent = table != nullptr || !driver || !offers_pmus(machine, *driver);
  if (driver_is_silent && machine.cpu().under_hypervisor) {
    reasons.push_back({"this is a virtual machine, and guests are not given memory-controller PMUs",
                       "root will not help: measure on the host or on a bare-metal instance"});
  }
  if (table != nullptr && driver && offers_pmus(machine, *driver) && table->pmu == "amd_umc") {
    return {{"this kernel's amd_uncore driver is older than the CPU", "use Linux 6.7 or later"}};
  }
  if (table == nullptr) {
    reasons.push_back(
        {"bytelane has no memory-controller table for " + describe(machine.cpu()),
         "'bytelane list --controllers' shows the tables, and --controller-file adds one"});
  }
  if (driver_is_silent && driver) {
    for (auto& reason : why_driver_is_silent(machine, *driver)) {
      reasons.push_back(std::move(reason));
    }
  }
  return reasons;
}

}  // namespace bytelane
