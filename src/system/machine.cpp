#include "system/machine.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "system/device_tree.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_file_bytes = 4U << 20U;
// The kernel builds /proc/cpuinfo one CPU at a time, which is slow on hundreds of them.
constexpr std::size_t first_processor_bytes = 4096;
constexpr auto cpu_directory = "/sys/devices/system/cpu";

bool is_instance_number(std::string_view text) {
  // Arm's PMUs end in a hexadecimal address; "amd_df" must keep its end.
  return parse_hex(text) && std::ranges::any_of(text, is_digit) &&
         (parse_int(text) || text.size() >= 4);
}

// Other core PMUs are known by their "cpus" file, which these may lack.
bool names_core_pmu(std::string_view name) {
  return name == "cpu" || name.starts_with("armv") || name.starts_with("ARMv");
}

// How DMI's vendor or product starts.
constexpr auto hypervisor_names = std::to_array<std::string_view>(
    {"Alibaba Cloud ECS", "Amazon EC2", "Apple Virtualization", "BHYVE", "Cloud Hypervisor",
     "Google Compute Engine", "KubeVirt", "KVM", "OpenStack", "Parallels", "QEMU",
     "Virtual Machine", "VirtualBox", "VMware", "Xen"});

// Bit 4 of the BIOS record's second extension byte. Only root may read it, and not all set it.
bool bios_says_virtual(const Machine& machine) {
  constexpr std::size_t offset = 0x13;
  const std::string record = machine.read_bytes("/sys/firmware/dmi/entries/0-0/raw").value_or("");
  return record.size() > offset && static_cast<unsigned char>(record[1]) > offset &&
         (static_cast<unsigned char>(record[offset]) & 0x10U) != 0;
}

// Arm has no CPU flag for a hypervisor, so this asks the firmware: DMI, or the device tree.
bool firmware_names_hypervisor(const Machine& machine) {
  const std::string vendor = machine.read("/sys/class/dmi/id/sys_vendor").value_or("");
  const std::string product = machine.read("/sys/class/dmi/id/product_name").value_or("");
  if (contains(product, ".metal")) return false;  // EC2's c7g.metal and r8g.metal-24xl
  const auto is_named = [&](std::string_view name) {
    return vendor.starts_with(name) || product.starts_with(name);
  };
  return std::ranges::any_of(hypervisor_names, is_named) || bios_says_virtual(machine) ||
         !compatibles_of(machine, "/hypervisor").empty() ||
         std::ranges::count(compatibles_of(machine, ""), "linux,dummy-virt") > 0;
}

}  // namespace

bool Pmu::serves(int cpu) const { return cpus.empty() || std::ranges::binary_search(cpus, cpu); }

std::string_view pmu_family(std::string_view pmu_name) {
  const auto underscore = pmu_name.rfind('_');
  const bool numbered =
      underscore != std::string_view::npos && is_instance_number(pmu_name.substr(underscore + 1));
  return numbered ? pmu_name.substr(0, underscore) : pmu_name;
}

std::string plain_pmu_name(std::string_view pmu_name) {
  std::string name = lower_case(pmu_name);
  std::ranges::replace_if(
      name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return name;
}

Machine::Machine(const Kernel& kernel, std::string sysroot)
    : kernel_(&kernel), sysroot_(std::move(sysroot)) {
  if (!is_live() && !has_directory("/sys") && !has_directory("/proc")) {
    throw bad_input("the sysroot {} has neither a sys nor a proc directory", sysroot_);
  }
}

std::optional<std::string> Machine::read_bytes(const std::string& path) const {
  return read_bytes(path, most_file_bytes);
}

std::optional<std::string> Machine::read_bytes(const std::string& path,
                                               std::size_t most_bytes) const {
  return kernel_->read_file(sysroot_ + path, most_bytes);
}

std::optional<std::string> Machine::read(const std::string& path) const {
  const auto content = read_bytes(path);
  return content ? std::optional(std::string(trim(*content))) : std::nullopt;
}

std::optional<int> Machine::read_int(const std::string& path) const {
  return parse_int(read(path).value_or(""));
}

std::vector<std::string> Machine::list(const std::string& path) const {
  auto names = kernel_->list_directory(sysroot_ + path).value_or(std::vector<std::string>{});
  std::ranges::sort(names, natural_less);
  return names;
}

bool Machine::has_directory(const std::string& path) const {
  return kernel_->list_directory(sysroot_ + path).has_value();
}

const CpuIdentity& Machine::cpu() const {
  if (!cpu_) {
    cpu_ = parse_cpu_identity(
        kernel_->read_file(sysroot_ + "/proc/cpuinfo", first_processor_bytes).value_or(""));
    if (cpu_->vendor == arm_vendor) cpu_->under_hypervisor = firmware_names_hypervisor(*this);
  }
  return *cpu_;
}

std::map<int, std::uint64_t> Machine::arm_core_ids() const {
  const std::string cpuinfo = read("/proc/cpuinfo").value_or("");
  std::map<int, std::uint64_t> ids;
  int processor = 0;
  std::uint64_t implementer = 0;
  for (const auto line : split(cpuinfo, '\n')) {
    if (const auto number = keyed_value(line, "processor")) {
      processor = parse_int(*number).value_or(processor);
    } else if (const auto maker = keyed_value(line, "CPU implementer")) {
      implementer = parse_hex(*maker).value_or(0);
    } else if (const auto part = keyed_value(line, "CPU part")) {
      ids[processor] = (implementer << 12U) | parse_hex(*part).value_or(0);
    }
  }
  return ids;
}

const std::vector<int>& Machine::online_cpus() const {
  if (online_cpus_) return *online_cpus_;
  auto cpus = read_cpu_list(fmt::format("{}/online", cpu_directory)).value_or(std::vector<int>{});
  if (cpus.empty()) {
    for (const auto& core : core_pmus()) {
      cpus.insert(cpus.end(), core.cpus.begin(), core.cpus.end());
    }
    std::ranges::sort(cpus);
  }
  if (cpus.empty()) {
    const std::string cpuinfo = read("/proc/cpuinfo").value_or("");
    for (const auto line : split(cpuinfo, '\n')) {
      const auto cpu = parse_int(keyed_value(line, "processor").value_or(""));
      if (cpu) cpus.push_back(*cpu);
    }
  }
  if (cpus.empty()) {
    throw unavailable({fmt::format("cannot read {}{}/online", sysroot_, cpu_directory)});
  }
  return online_cpus_.emplace(std::move(cpus));
}

std::optional<int> Machine::find_socket(int cpu) const {
  if (const auto known = sockets_.find(cpu); known != sockets_.end()) return known->second;
  const auto socket =
      read_int(fmt::format("{}/cpu{}/topology/physical_package_id", cpu_directory, cpu));
  if (!socket) return std::nullopt;
  return sockets_[cpu] = std::max(*socket, 0);  // boards without packages say -1
}

int Machine::socket_of(int cpu) const {
  if (const auto socket = find_socket(cpu)) return *socket;
  throw unavailable({fmt::format("cannot read {}{}/cpu{}/topology/physical_package_id", sysroot_,
                                 cpu_directory, cpu)});
}

const std::vector<std::string>& Machine::pmu_names() const {
  if (!pmu_names_) pmu_names_ = list(pmu_path(""));
  return *pmu_names_;
}

const Pmu& Machine::pmu(const std::string& name) const {
  const auto known = pmus_.find(name);
  return known != pmus_.end() ? known->second : pmus_[name] = read_pmu(name);
}

std::vector<Pmu> Machine::core_pmus() const {
  std::vector<Pmu> cores;
  for (const auto& name : pmu_names()) {
    if (name.starts_with("uncore_")) continue;
    // A kind of core that is wholly offline has an empty list, and is left out.
    const auto cpus = read(pmu_path(name) + "/cpus");
    if (cpus ? !cpus->empty() : names_core_pmu(name)) cores.push_back(pmu(name));
  }
  return cores;
}

std::vector<Pmu> Machine::pmus_called(std::string_view name) const {
  std::vector<Pmu> instances;
  for (const auto& candidate : pmu_names()) {
    if (plain_pmu_name(candidate) == plain_pmu_name(name)) return {pmu(candidate)};
    if (equal_ignoring_case(pmu_family(candidate), name)) instances.push_back(pmu(candidate));
  }
  return instances;
}

std::string Machine::pmu_path(std::string_view name) {
  return fmt::format("/sys/bus/event_source/devices{}{}", name.empty() ? "" : "/", name);
}

std::optional<std::vector<int>> Machine::read_cpu_list(const std::string& path) const {
  const auto text = read(path);
  if (!text) return std::nullopt;
  auto cpus = parse_number_list(*text);
  if (!cpus) throw bad_input("{}{} holds no list of CPUs: '{}'", sysroot_, path, *text);
  return cpus;
}

Pmu Machine::read_pmu(const std::string& name) const {
  const std::string path = pmu_path(name);
  const auto type = parse_unsigned(read(path + "/type").value_or(""));
  if (!type || *type > std::numeric_limits<std::uint32_t>::max()) {
    throw bad_input("{}{}/type holds no PMU type", sysroot_, path);
  }
  Pmu found{.name = name, .type = static_cast<std::uint32_t>(*type)};
  if (auto cpus = read_cpu_list(path + "/cpus"); cpus || names_core_pmu(name)) {
    found.kind = PmuKind::core;
    found.cpus = std::move(cpus).value_or(std::vector<int>{});
  } else if (auto mask = read_cpu_list(path + "/cpumask"); mask || name.starts_with("uncore_")) {
    found.kind = PmuKind::uncore;
    found.cpus = std::move(mask).value_or(std::vector<int>{});
  }
  return found;
}

MachineFacts facts_of(const Machine& machine) {
  return {describe(machine.cpu()), machine.read("/proc/sys/kernel/osrelease").value_or(""),
          machine.cpu().under_hypervisor};
}

}  // namespace bytelane
