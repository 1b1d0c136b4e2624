#include "events/missing_hardware.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>

#include "base/text.hpp"
#include "events/controllers.hpp"
#include "events/pmu_nodes.hpp"
#include "system/device_tree.hpp"

namespace bytelane {
namespace {

// A PMU driver of the kernel, and the names by which it can be turned off.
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

// The kernel's driver for the memory controllers of some Arm chips.
struct ArmDriver {
  std::string_view module;
  std::string_view config_option;
  // Patterns for a platform device, the device tree's SoC, or a core's implementer and part.
  std::string_view signs;
};

// The first that fits. The last is a guess: most chips with Neoverse cores have Arm's mesh.
constexpr auto arm_drivers = std::to_array<ArmDriver>({
    {"ampere_cspmu", "CONFIG_AMPERE_CORESIGHT_PMU_ARCH_SYSTEM_PMU", "0xc0ac?"},
    {"alibaba_uncore_drw_pmu", "CONFIG_ALIBABA_UNCORE_DRW_PMU", "BABA5000:* ARMHD700:*"},
    {"hisi_uncore_ddrc_pmu", "CONFIG_HISI_PMU", "HISI023[345]:*"},
    {"marvell_cn10k_ddr_pmu", "CONFIG_MARVELL_CN10K_DDR_PMU", "MRVL000A:*"},
    {"thunderx2_pmu", "CONFIG_THUNDERX2_PMU", "0x430af 0x42516"},
    {"fsl_imx8_ddr_perf", "CONFIG_FSL_IMX8_DDR_PMU", "fsl,imx8m* fsl,imx8qxp fsl,imx8dxl"},
    {"fsl_imx9_ddr_perf", "CONFIG_FSL_IMX9_DDR_PMU", "fsl,imx93 fsl,imx95"},
    {"meson_ddr_pmu_g12", "CONFIG_MESON_DDR_PMU", "amlogic,g12? amlogic,sm1"},
    {"rockchip_dfi", "CONFIG_DEVFREQ_EVENT_ROCKCHIP_DFI",
     "rockchip,rk3399 rockchip,rk356[68] rockchip,rk3588*"},
    {"arm_cmn", "CONFIG_ARM_CMN", "ARMHC600:* ARMHC650:* ARMHC700:* ARMHC003:*"},
    {"arm_dmc620_pmu", "CONFIG_ARM_DMC620_PMU", "ARMHD620:*"},
    {"nvidia_cspmu", "CONFIG_NVIDIA_CORESIGHT_PMU_ARCH_SYSTEM_PMU", "arm-cs-arch-pmu.*"},
    {"arm_cmn", "CONFIG_ARM_CMN", "0x41d0c 0x41d40 0x41d49 0x41d4f 0x41d84 0x41d8e"},
});

std::vector<std::string> signs_of(const Machine& machine) {
  auto signs = machine.list("/sys/bus/platform/devices");
  for (auto& name : compatibles_of(machine, "")) signs.push_back(std::move(name));
  const auto ids = machine.arm_core_ids();
  if (!ids.empty()) signs.push_back(fmt::format("{:#x}", ids.begin()->second));
  return signs;
}

// The one that this machine needs, loaded or not.
std::optional<ArmDriver> arm_driver_for(const Machine& machine) {
  if (machine.cpu().vendor != arm_vendor) return std::nullopt;
  const auto signs = signs_of(machine);
  for (const ArmDriver& driver : arm_drivers) {
    const auto patterns = words(driver.signs);
    if (std::ranges::find_first_of(patterns, signs, matches_glob) != patterns.end()) return driver;
  }
  return std::nullopt;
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

std::optional<Driver> driver_for(const Machine& machine, std::span<const Driver> drivers) {
  const auto driver = std::ranges::find(drivers, machine.cpu().vendor, &Driver::vendor);
  return driver == drivers.end() ? std::nullopt : std::optional(*driver);
}

// Adds the boot options that turn it off.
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

std::vector<Reason> why_arm_driver_is_silent(const Machine& machine, const ArmDriver& arm) {
  const Driver driver{.vendor = arm_vendor, .module = arm.module};
  std::vector<Reason> reasons;
  add_command_line_options(reasons, machine, driver);
  if (is_loaded(machine, driver)) {
    reasons.push_back(
        {fmt::format("the kernel's {} driver found no memory controller", arm.module),
         "the kernel may be older than the chip, or the firmware does not describe its PMU"});
  } else {
    reasons.push_back(
        {fmt::format("the {} driver, which counts this chip's DRAM traffic, is not loaded",
                     arm.module),
         fmt::format("sudo modprobe {} (if there is no such module, install the kernel's extra "
                     "modules, or use a kernel built with {})",
                     arm.module, arm.config_option)});
  }
  return reasons;
}

// The driver has had amd_umc since Linux 6.7, for as many controllers as the CPU announces.
Reason why_no_amd_umc(const Machine& machine) {
  const auto release = machine.read("/proc/sys/kernel/osrelease");
  if (!release) {
    return {"the amd_uncore driver offers no amd_umc",
            "it needs Linux 6.7 or later, and a CPU that announces those counters"};
  }
  if (natural_less(*release, "6.7")) {
    return {"this kernel's amd_uncore driver is older than the CPU", "use Linux 6.7 or later"};
  }
  return {fmt::format("Linux {} has the amd_umc driver, but this CPU or its firmware announces no "
                      "memory-controller counters",
                      *release),
          "'--dram-source estimate' gives the reads from core events"};
}

}  // namespace

std::vector<Reason> why_no_core_pmu(const Machine& machine) {
  if (!machine.core_pmus().empty()) return {};
  if (auto absent = perf_is_absent(machine)) return {std::move(*absent)};
  std::vector<Reason> reasons;
  // QEMU emulates the PMU of an ARMv7 core, and only leaves it out of the device tree.
  if (machine.cpu().under_hypervisor && !is_armv7(machine.cpu())) {
    reasons.push_back({"this virtual machine has no PMU: its hypervisor passes on no core counters",
                       "root will not help: turn on the virtual PMU (QEMU: -cpu host), or use an "
                       "instance type that has one"});
  }
  if (const auto driver = driver_for(machine, core_drivers)) {
    add_command_line_options(reasons, machine, *driver);
  }
  if (reasons.empty()) reasons = why_no_pmu_node_works(machine);
  if (reasons.empty()) {
    reasons.push_back({"the kernel found no core PMU on " + describe(machine.cpu()),
                       "root will not help; the boot log says why: dmesg | grep -iE 'pmu|perf'"});
  }
  return reasons;
}

std::vector<Reason> why_no_memory_controllers(const Machine& machine) {
  const ControllerTable* table = controller_table_for(machine.cpu());
  if (find_controllers(machine)) return {};
  if (auto absent = perf_is_absent(machine)) return {std::move(*absent)};
  const auto driver = driver_for(machine, uncore_drivers);
  const bool driver_works = driver && offers_pmus(machine, *driver);
  std::vector<Reason> reasons;
  // No table and no module would help in a guest.
  if (machine.cpu().under_hypervisor && (table != nullptr || !driver_works)) {
    reasons.push_back({"this is a virtual machine, and guests are not given memory-controller PMUs",
                       "root will not help: measure on the host or on a bare-metal instance"});
    if (driver) add_command_line_options(reasons, machine, *driver);
    return reasons;
  }
  if (table != nullptr && driver_works && table->pmu == "amd_umc") return {why_no_amd_umc(machine)};
  if (const auto arm = arm_driver_for(machine)) return why_arm_driver_is_silent(machine, *arm);
  if (table == nullptr) {
    reasons.push_back(
        {"bytelane has no memory-controller table for " + describe(machine.cpu()),
         "'bytelane list --controllers' shows the tables, and --controller-file adds one"});
  }
  if (driver && (table != nullptr || !driver_works)) {
    std::ranges::move(why_driver_is_silent(machine, *driver), std::back_inserter(reasons));
  }
  return reasons;
}

std::optional<Reason> why_registers_are_unsafe(const Machine& machine) {
  const auto pmus = machine.core_pmus();
  const auto is_served = [&](int cpu) { return pmus.front().serves(cpu); };
  if (pmus.size() == 1 && std::ranges::all_of(machine.online_cpus(), is_served))
    return std::nullopt;
  return Reason{
      "the CPUs do not all have the same PMU, and a thread that moved to another kind of core "
      "while reading a counter would crash",
      "counting still works, through system calls"};
}

}  // namespace bytelane
