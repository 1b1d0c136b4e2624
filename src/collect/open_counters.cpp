#include "collect/open_counters.hpp"

#include <algorithm>
#include <cerrno>

#include "analysis/findings.hpp"
#include "collect/refusal.hpp"
#include "events/arm_cores.hpp"
#include "events/generic_events.hpp"
#include "events/pmu_nodes.hpp"
#include "events/topdown.hpp"

namespace bytelane {
namespace {

class Opener {
 public:
  Opener(Kernel& kernel, const Machine& machine, Plan& plan, Attachment attachment)
      : kernel_(&kernel),
        machine_(&machine),
        plan_(&plan),
        attachment_(std::move(attachment)),
        refusals_(machine, descriptors_needed(),
                  attachment_.threads != std::vector{0} && !attachment_.from_exec) {}

  std::vector<OpenGroup> open_all() {
    if (!attachment_.cgroup_directory.empty()) {
      cgroup_.emplace(*kernel_, kernel_->open_directory(attachment_.cgroup_directory));
      if (cgroup_->error() != 0) {
        throw system_failure("cannot open " + attachment_.cgroup_directory, cgroup_->error());
      }
    }
    std::vector<std::vector<std::size_t>> members(static_cast<std::size_t>(plan_->groups));
    for (std::size_t index = 0; index < plan_->counters.size(); ++index) {
      members.at(static_cast<std::size_t>(plan_->counters[index].group)).push_back(index);
    }
    for (auto& group : members) {
      if (group.empty() || plan_->counters[group.front()].subject == Subject::file) continue;
      const auto slots = std::ranges::find_if(
          group, [&](std::size_t index) { return is_topdown_slots(plan_->counters[index]); });
      if (slots != group.end()) std::iter_swap(group.begin(), slots);
      const bool follows_threads = plan_->counters[group.at(0)].subject == Subject::threads;
      const int own_thread = plan_->counters[group.at(0)].thread;
      for (const int thread :
           follows_threads&& own_thread < 0 ? attachment_.threads : std::vector{own_thread}) {
        open_group(group, thread);
      }
    }
    explain_what_is_missing();
    warn_of_unseen_wraps();
    return std::move(groups_);
  }

 private:
  [[nodiscard]] std::size_t descriptors_needed() const {
    std::size_t needed = 0;
    for (const auto& counter : plan_->counters) {
      needed += counter.subject == Subject::threads && counter.thread < 0
                    ? attachment_.threads.size()
                    : 1;
    }
    return needed;
  }

  [[nodiscard]] bool is_core(const Counter& counter) const {
    return counter.pmu == "cpu" ||
           std::ranges::count(machine_->core_pmus(), counter.pmu, &Pmu::name) > 0;
  }

  [[nodiscard]] bool starts_at_exec(int thread) const {
    return thread >= 0 && attachment_.from_exec;
  }

  int open_once(const PerfRequest& request) {
    const int result = kernel_->perf_open(request);
    const bool may_retry = result == -EMFILE && kernel_->raise_descriptor_limit();
    return may_retry ? kernel_->perf_open(request) : result;
  }

  // The driver for Apple's cores cannot count guests, and refuses an event that does not say so.
  KernelDescriptor open(PerfRequest request) {
    const int result = open_once(request);
    Exclusions& exclude = request.code.exclude;
    if (result != -EOPNOTSUPP || exclude.guest || exclude.host) return {*kernel_, result};
    exclude.guest = true;
    const int without_guests = open_once(request);
    return {*kernel_, without_guests >= 0 || without_guests == -ESRCH ? without_guests : result};
  }

  // Where kernel mode is forbidden, user space alone is better than nothing.
  KernelDescriptor open(Counter& counter, int thread, int leader_descriptor, bool read_whole) {
    const bool follows_threads = counter.subject == Subject::threads;
    PerfRequest request{
        .code = counter.code,
        .thread = thread,
        .cgroup_descriptor = cgroup_ && counter.subject == Subject::cgroup ? cgroup_->number() : -1,
        .cpu = counter.cpu,
        .leader_descriptor = leader_descriptor,
        .inherit = follows_threads && attachment_.with_children,
        .enable_on_exec = starts_at_exec(thread),
        .read_group = read_whole};
    KernelDescriptor descriptor = open(request);
    const Exclusions& exclude = counter.code.exclude;
    if (descriptor.error() != EACCES || !follows_threads || exclude.user || exclude.kernel ||
        happens_only_in_kernel(counter.code)) {
      return descriptor;
    }
    request.code.exclude.kernel = request.code.exclude.hypervisor = true;
    KernelDescriptor in_user_space = open(request);
    if (in_user_space.error() == EOPNOTSUPP ||
        (in_user_space.error() == EINVAL && (!is_core(counter) || why_no_modes(counter.pmu)))) {
      return {*kernel_, -needs_kernel_mode};
    }
    if (in_user_space.error() == 0 && !is_clock(counter.code)) {
      counter.code = request.code;
      remember(narrowed_, counter.name);
    }
    return in_user_space;
  }

  void open_group(const std::vector<std::size_t>& members, int thread) {
    OpenGroup group{.read_whole = members.size() > 1, .starts_at_exec = starts_at_exec(thread)};
    for (const std::size_t index : members) {
      Counter& counter = plan_->counters[index];
      if (counter.refused) continue;
      const int leader = group.descriptors.empty() ? -1 : group.descriptors.front().number();
      KernelDescriptor descriptor = open(counter, thread, leader, group.read_whole);
      if (descriptor.error() != 0 && leader < 0 && group.read_whole) {
        // Old kernels schedule an inherited group, but have each member read by itself.
        descriptor = open(counter, thread, leader, false);
        group.read_whole = descriptor.error() != 0;
      }
      if (descriptor.error() == 0) {
        group.descriptors.push_back(std::move(descriptor));
        group.counters.push_back(index);
      } else if (leader >= 0) {
        open_alone(index, thread);
      } else {
        refuse(counter, descriptor.error());
      }
    }
    if (!group.counters.empty()) groups_.push_back(std::move(group));
  }

  // A group may be too large for its PMU.
  void open_alone(std::size_t index, int thread) {
    Counter& counter = plan_->counters[index];
    KernelDescriptor descriptor = open(counter, thread, -1, false);
    if (descriptor.error() != 0) {
      refuse(counter, descriptor.error());
      return;
    }
    counter.group = plan_->groups++;
    remember(ungrouped_, counter.name);
    groups_.push_back({.counters = {index}, .starts_at_exec = starts_at_exec(thread)});
    groups_.back().descriptors.push_back(std::move(descriptor));
  }

  // Explained later: with no descriptor left, not even /proc could be read.
  void refuse(Counter& counter, int error) {
    if (error == ESRCH) return;  // a thread that has exited has nothing more to count
    counter.refused.emplace();
    errors_.emplace_back(&counter, error);
  }

  void explain_what_is_missing() {
    std::erase_if(groups_, [&](const OpenGroup& group) {
      return std::ranges::all_of(group.counters, [&](std::size_t index) {
        return plan_->counters[index].refused.has_value();
      });
    });
    spare_descriptors_.clear();
    for (const auto& [counter, error] : errors_) {
      counter->refused = refusals_.explain(*counter, error);
    }
    if (!narrowed_.empty()) {
      const Reason reason = refusals_.why_not_in_kernel();
      plan_->findings.push_back({.code = "user_space_only",
                                 .where = name_some(narrowed_),
                                 .evidence = "counted in user space only: " + reason.cause,
                                 .advice = reason.fix});
    }
    if (!ungrouped_.empty()) {
      plan_->findings.push_back(
          {.code = "group_split",
           .where = name_some(ungrouped_),
           .evidence =
               "the kernel refused to add it to its event group, so it is counted by itself",
           .advice = "a group cannot hold more events than its PMU has counters"});
    }
  }

  void warn_of_unseen_wraps() {
    const auto on_arm = std::ranges::find_if(plan_->counters, [](const Counter& counter) {
      return !counter.refused && is_arm_core_pmu(counter.pmu);
    });
    if (on_arm == plan_->counters.end()) return;
    if (const auto reason = pmu_without_interrupt(*machine_)) {
      plan_->findings.push_back({.code = "pmu_without_interrupt",
                                 .severity = Severity::warning,
                                 .where = on_arm->pmu,
                                 .evidence = reason->cause,
                                 .advice = reason->fix});
    }
  }

  // Held while counters are opened, so that they cannot use up the last descriptors.
  std::vector<KernelDescriptor> reserve_descriptors() {
    std::vector<KernelDescriptor> spare;
    spare.emplace_back(*kernel_, kernel_->open_directory("/"));
    spare.emplace_back(*kernel_, kernel_->open_directory("/"));
    return spare;
  }

  static void remember(std::vector<std::string>& names, const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }

  Kernel* kernel_;
  const Machine* machine_;
  Plan* plan_;
  Attachment attachment_;
  Refusals refusals_;
  std::vector<KernelDescriptor> spare_descriptors_ = reserve_descriptors();
  std::optional<KernelDescriptor> cgroup_;
  std::vector<OpenGroup> groups_;
  std::vector<std::pair<Counter*, int>> errors_;
  std::vector<std::string> narrowed_;
  std::vector<std::string> ungrouped_;
};

}  // namespace

std::vector<OpenGroup> open_counters(Kernel& kernel, const Machine& machine, Plan& plan,
                                     const Attachment& attachment) {
  return Opener(kernel, machine, plan, attachment).open_all();
}

bool start_group(Kernel& kernel, const OpenGroup& group, Plan& plan) {
  if (kernel.perf_enable(group.descriptors.front().number())) return true;
  for (const std::size_t index : group.counters) {
    plan.counters[index].refused = {"the kernel would not start the counter"};
  }
  return false;
}

bool reopen_group(Kernel& kernel, OpenGroup& group, const Plan& plan) {
  std::vector<KernelDescriptor> descriptors;
  for (const std::size_t index : group.counters) {
    const Counter& counter = plan.counters[index];
    const int leader = descriptors.empty() ? -1 : descriptors.front().number();
    descriptors.emplace_back(kernel, kernel.perf_open({.code = counter.code,
                                                       .cpu = counter.cpu,
                                                       .leader_descriptor = leader,
                                                       .read_group = group.read_whole}));
    if (descriptors.back().error() != 0) return false;
  }
  if (!kernel.perf_enable(descriptors.front().number())) return false;
  group.descriptors = std::move(descriptors);
  return true;
}

}  // namespace bytelane
