#include "diagnose/doctor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analysis/reading.hpp"
#include "base/units.hpp"
#include "collect/counter_set.hpp"
#include "collect/hidden_events.hpp"
#include "diagnose/link_sources.hpp"
#include "events/arm_cores.hpp"
#include "events/missing_hardware.hpp"
#include "events/pmu_nodes.hpp"
#include "sources/core/stat_plan.hpp"
#include "sources/core/target.hpp"
#include "sources/dram/dimms/machine_memory.hpp"
#include "sources/dram/dram_plan.hpp"
#include "sources/links/pcie/pcie_health.hpp"
#include "sources/nvlink/gpu/gpu_set.hpp"
#include "sources/nvlink/link_advice.hpp"
#include "sources/nvlink/link_rows.hpp"
#include "system/access.hpp"

namespace bytelane {
namespace {

constexpr std::size_t descriptors_besides_counters = 8;
constexpr std::uint64_t arm64_user_access_request = 0x2;  // in config1

void add_once(std::vector<Reason>& reasons, const std::optional<Reason>& reason) {
  if (reason && std::ranges::count(reasons, reason->cause, &Reason::cause) == 0) {
    reasons.push_back(*reason);
  }
}

class Doctor {
 public:
  Doctor(Kernel& kernel, const Machine& machine)
      : kernel_(&kernel), machine_(&machine), access_(read_access(machine)) {
    if (!machine.is_live()) return;
    // A refusal of the simplest event that permissions do not explain blocks every source.
    const auto refusal = open(own_plan("page-faults:u")).first_refusal();
    if (refusal != permission_blocker(access_, Privilege::own_user_space)) call_blocked_ = refusal;
    call_works_ = !refusal;
  }

  [[nodiscard]] const Access& access() const { return access_; }

  void software_events(SourceReport& report) {
    report.detail = "counted by the kernel itself";
    if (!call_works_) report.blockers = blockers({}, Privilege::own_user_space, 1);
    if (report.blockers.empty()) add_permission_limits(report);
  }

  void core_counters(SourceReport& report) {
    std::vector<std::string> names;
    std::optional<std::string> no_modes;
    for (const auto& pmu : machine_->core_pmus()) {
      names.push_back(pmu.name);
      if (!no_modes) no_modes = why_no_modes(pmu.name);
    }
    report.detail = fmt::format("PMU {}", fmt::join(names, ", "));
    const auto failure = machine_->is_live() ? why_cycles_do_not_count() : std::nullopt;
    if (failure || !machine_->is_live()) {
      report.blockers =
          blockers(why_no_core_pmu(*machine_),
                   no_modes ? Privilege::own_kernel_mode : Privilege::own_user_space, 1);
      if (report.blockers.empty()) add_once(report.blockers, failure);
    }
    if (names.empty()) return;
    // Seen from a CPU that the PMU does not cover, that is why nothing counts.
    if (const auto uncovered = cpus_without_pmu(*machine_)) {
      auto& reasons = report.blockers.empty() ? report.limits : report.blockers;
      reasons.insert(reasons.begin(), *uncovered);
    }
    add_once(report.limits, pmu_without_interrupt(*machine_));
    if (no_modes) report.limits.push_back({*no_modes + ", so it refuses :u and :k"});
    if (!report.blockers.empty()) return;
    add_once(report.limits, hidden_events());
    add_permission_limits(report);
  }

  void memory_controllers(SourceReport& report) {
    const Plan plan = plan_controllers(*machine_);
    auto refusal = first_unavailable_row(plan);
    const bool has_counters = !plan.counters.empty();
    bool works = false;
    if (machine_->is_live() && has_counters) {
      const CounterSet counters = open(plan);
      works = counters.counts_anything() && !shortage(plan.counters.size());
      refusal = counters.first_refusal();
    }
    if (!works) {
      report.blockers = blockers(why_no_memory_controllers(*machine_), Privilege::system_wide,
                                 plan.counters.size());
      if (report.blockers.empty() && (machine_->is_live() || !has_counters)) {
        add_once(report.blockers, refusal);
      }
    }
    if (report.blockers.empty()) {
      add_once(report.limits, refusal);
      add_controller_details(report, plan);
    }
  }

  void user_space_reads(SourceReport& report, const SourceReport& core) {
    report.detail = "a thread can read its core counters without a system call";
    if (machine_->has_directory("/sys/module/bytelane_pmu")) {
      report.detail = "the bytelane_pmu module opens the cycle counter to every local user";
      report.limits.push_back(
          {"any use of perf on a core, including this check, stops that core's cycle counter",
           "reload the module afterwards"});
      return;
    }
    report.blockers = core.blockers;
    if (!machine_->core_pmus().empty() && !is_armv7(machine_->cpu())) {
      if (const auto unsafe = why_registers_are_unsafe(*machine_)) {
        report.blockers.insert(report.blockers.begin(), *unsafe);
        return;
      }
    }
    const bool tried = machine_->is_live() && core.blockers.empty();
    if (tried && register_is_offered()) return;
    add_once(report.blockers, user_read_switch());
    if (tried && report.blockers.empty()) {
      report.blockers.push_back({"the kernel offers no counter register in the event's mapped page",
                                 "counting still works, through system calls"});
    }
  }

 private:
  [[nodiscard]] Plan own_plan(const std::string& event) const {
    Plan plan;
    add_event_group(plan, *machine_, {}, {Resolver(*machine_).resolve(event)});
    return plan;
  }

  [[nodiscard]] CounterSet open(const Plan& plan) const { return {*kernel_, *machine_, plan}; }

  [[nodiscard]] std::optional<Reason> shortage(std::size_t counters) const {
    const auto& limit = access_.descriptor_limit;
    if (!limit || counters + descriptors_besides_counters <= *limit) return std::nullopt;
    return descriptor_shortage(access_, counters);
  }

  [[nodiscard]] std::vector<Reason> blockers(std::vector<Reason> hardware, Privilege wanted,
                                             std::size_t counters) const {
    add_once(hardware, call_blocked_);
    add_once(hardware, permission_blocker(access_, wanted));
    add_once(hardware, shortage(counters));
    return hardware;
  }

  void add_permission_limits(SourceReport& report) const {
    if (const auto blocker = permission_blocker(access_, Privilege::own_kernel_mode)) {
      report.limits.push_back(
          {"user space of your own processes only: " + blocker->cause, blocker->fix});
    } else {
      add_once(report.limits, permission_blocker(access_, Privilege::system_wide));
    }
    if (!machine_->is_live() && access_.has_seccomp_filter) {
      report.limits.push_back({"a seccomp filter is active, and may refuse perf_event_open",
                               "run 'bytelane doctor' on the machine itself to find out"});
    }
  }

  void add_controller_details(SourceReport& report, const Plan& plan) const {
    report.detail = describe_controllers(*machine_, plan);
    if (const auto reason =
            shortage(plan_controllers(*machine_, DramDetail::rank).counters.size())) {
      report.limits.push_back({"with --by rank, " + reason->cause, reason->fix});
    }
  }

  [[nodiscard]] std::optional<Reason> why_cycles_do_not_count() const {
    CounterSet counters = open(own_plan("cycles"));
    if (!counters.counts_anything()) return counters.first_refusal();
    counters.start();
    const Snapshot before = counters.snapshot();
    while (kernel_->now() - before.time < std::chrono::milliseconds(2)) {
    }
    const Plan& plan = counters.plan();
    const Reading cycles = sum_counters(plan, window_between(plan, before, counters.snapshot()),
                                        events_of(plan).front().counters);
    if (cycles.value > 0) return std::nullopt;
    return cycles.missing.value_or(cycles_stand_still());
  }

  // Among those that `stat` shows by default.
  [[nodiscard]] std::optional<Reason> hidden_events() const {
    if (!machine_->is_live() || !machine_->cpu().under_hypervisor) return std::nullopt;
    Plan plan = plan_stat(Resolver(*machine_), {}, {});
    refuse_hidden_events(*kernel_, *machine_, plan);
    std::vector<std::string> names;
    for (const EventRowPlan& row : events_of(plan)) {
      const auto is_hidden = [&](std::size_t index) {
        return plan.counters[index].refused.has_value();
      };
      if (std::ranges::any_of(row.counters, is_hidden)) names.push_back(row.name);
    }
    if (names.empty()) return std::nullopt;
    const Reason hidden = hidden_by_hypervisor();
    return Reason{fmt::format("{}: {}", fmt::join(names, ", "), hidden.cause), hidden.fix};
  }

  [[nodiscard]] bool register_is_offered() const {
    Plan plan = own_plan("cycles");
    for (auto& counter : plan.counters) {
      if (machine_->cpu().is_arm64) counter.code.config1 |= arm64_user_access_request;
    }
    CounterSet counters = open(plan);
    counters.start();
    return counters.readable_in_user_space();
  }

  [[nodiscard]] std::optional<Reason> user_read_switch() const {
    if (is_armv7(machine_->cpu())) {
      return Reason{"32-bit ARM kernels offer no user-space reads through perf",
                    "counting still works, through system calls; for direct reads of the cycle "
                    "counter, build and load the module in bytelane's kmod/"};
    }
    if (machine_->read_int("/proc/sys/kernel/perf_user_access") == 0) {
      return Reason{
          "kernel.perf_user_access is 0; a module that opens the PMU is no substitute, "
          "since an arm64 kernel undoes it",
          "sudo sysctl kernel.perf_user_access=1"};
    }
    for (const auto& pmu : machine_->core_pmus()) {
      const std::string path = Machine::pmu_path(pmu.name) + "/rdpmc";
      if (machine_->read_int(path) == 0) return Reason{path + " is 0", "echo 1 | sudo tee " + path};
    }
    return std::nullopt;
  }

  Kernel* kernel_;
  const Machine* machine_;
  Access access_;
  bool call_works_ = false;
  std::optional<Reason> call_blocked_;
};

void examine_nvlink(SourceReport& report, Kernel& kernel, const Machine& machine,
                    const std::string& nvml_library) {
  if (!machine.is_live()) {
    report.blockers.push_back(
        machine.has_directory("/proc/driver/nvidia")
            ? Reason{"the --sysroot files do not show whether the GPUs have NVLink",
                     "run 'bytelane doctor' on the machine itself"}
            : Reason{"the files show no NVIDIA driver"});
    return;
  }
  const GpuSet gpus(kernel, {.library = nvml_library});
  if (const auto& reason = gpus.plan().unavailable) report.blockers.push_back(*reason);

  std::map<std::string, int> working;
  std::map<std::pair<std::string, std::string>, std::vector<int>> failing;
  for (const GpuPlan& gpu : gpus.plan().gpus) {
    std::vector<int> down;
    for (const LinkPlan& link : gpu.links) {
      if (link.expected && !link.active) down.push_back(link.index);
    }
    if (!down.empty() && !gpu.unavailable) {
      report.limits.push_back(
          {describe_links(gpu.index, down) + " should be active", down_link_advice});
    }
    if (const auto reason = gpu.unavailable) {
      failing[{reason->cause, reason->fix}].push_back(gpu.index);
    } else if (gpu.lists_all_links) {
      ++working[fmt::format("{} with {} active, from {}", gpu.name,
                            format_quantity(static_cast<std::size_t>(active_links(gpu)), "link"),
                            gpu.source)];
    } else {
      ++working["GPU, from " + gpu.source];
    }
  }
  for (const auto& [kind, count] : working) {
    report.detail += fmt::format("{}{} x {}", report.detail.empty() ? "" : "; ", count, kind);
  }
  for (const auto& [reason, indices] : failing) {
    (working.empty() ? report.blockers : report.limits)
        .push_back(
            {fmt::format("GPU {}: {}", format_number_list(indices), reason.first), reason.second});
  }
}

}  // namespace

DoctorReport diagnose(Kernel& kernel, const Machine& machine, const std::string& nvml_library) {
  Doctor doctor(kernel, machine);
  // A PMU's unreadable file blocks its own source, not the whole report.
  const auto examine = [](const char* name, const char* title,
                          const std::function<void(SourceReport&)>& fill) {
    SourceReport report{name, title};
    try {
      fill(report);
    } catch (const Error& error) {
      report.blockers.push_back({error.what(), error.fix()});
    }
    return report;
  };
  const auto core = examine("core_counters", "Core counters",
                            [&](auto& report) { doctor.core_counters(report); });
  const auto memory = examine("memory_controllers", "Memory controllers",
                              [&](auto& report) { doctor.memory_controllers(report); });
  const auto user_reads = examine("user_space_reads", "User-space reads",
                                  [&](auto& report) { doctor.user_space_reads(report, core); });
  const auto software = examine("software_events", "Time and faults",
                                [&](auto& report) { doctor.software_events(report); });
  const auto nvlink = examine("nvlink", "NVLink", [&](auto& report) {
    examine_nvlink(report, kernel, machine, nvml_library);
  });
  const auto links = examine("links", "Other links", [&](auto& report) {
    examine_paths(report, kernel, machine, nvml_library);
  });
  return {.cpu = describe(machine.cpu()),
          .kernel_release = facts_of(machine).kernel_release,
          .under_hypervisor = machine.cpu().under_hypervisor,
          .probed = machine.is_live(),
          .assumed_ordinary_user = !doctor.access().known_user,
          .sources = {core, memory, user_reads, software, nvlink, links},
          .findings = pcie_findings(machine),
          .memory = read_memory_layout(machine)};
}

}  // namespace bytelane
