#include "collect/refusal.hpp"

#include <cerrno>

#include "events/arm_cores.hpp"
#include "events/generic_events.hpp"
#include "events/missing_hardware.hpp"

namespace bytelane {
namespace {

Reason explain_rejection(const Counter& counter, int error) {
  const bool has_modifier = counter.code.exclude != Exclusions{};
  if (error == EBUSY) {
    return {fmt::format("another user holds {} exclusively", counter.pmu), "stop the other tool"};
  }
  const auto no_modes = why_no_modes(counter.pmu);
  if (has_modifier && no_modes && (error == EOPNOTSUPP || error == EINVAL)) {
    return {*no_modes + ", so it refuses :u and :k", "leave out the modifier to count both"};
  }
  if (has_modifier && (error == EOPNOTSUPP || (error == EINVAL && counter.pmu != "cpu"))) {
    return {fmt::format("{} refuses this event with a modifier: it may be unable to count user and "
                        "kernel mode separately",
                        counter.pmu),
            "leave out :u, :k and the like"};
  }
  if (error == ENXIO) return {"the register that this event needs is hidden, as in most guests"};
  if (error == ENODEV && counter.cpu >= 0) {
    return {fmt::format("{} is not there on CPU {}", counter.pmu, counter.cpu)};
  }
  // Every kernel has the software events, so it is the cgroup that was not found.
  if (error == ENOENT && counter.subject == Subject::cgroup && counter.pmu == "software") {
    return {"the perf_event controller is not active in this cgroup",
            "enabling any controller activates it: echo +pids | sudo tee "
            "/sys/fs/cgroup/cgroup.subtree_control"};
  }
  if (error == ENOENT && (counter.pmu == "cpu_atom" || counter.pmu == "cpu_core")) {
    return {fmt::format("the {} cores do not support the event", counter.pmu)};
  }
  if (error == ENOENT || error == EOPNOTSUPP) {
    return {"this CPU or kernel does not support the event"};
  }
  return {fmt::format("the kernel refuses the event on {} ({})", counter.pmu, errno_text(error))};
}

}  // namespace

Reason Refusals::explain(const Counter& counter, int error) {
  if (counter.pmu == "cpu") {
    if (!why_no_core_pmu_) why_no_core_pmu_ = why_no_core_pmu(*machine_);
    if (!why_no_core_pmu_->empty()) return why_no_core_pmu_->front();
  }
  if (error == needs_kernel_mode) {
    const Reason reason = why_not_in_kernel();
    if (const auto no_modes = why_no_modes(counter.pmu)) {
      return {*no_modes + ", and counting both is not allowed: " + reason.cause, reason.fix};
    }
    return {"the event is invalid, or cannot be counted in user space alone: " + reason.cause,
            reason.fix};
  }
  if (error == EMFILE || error == ENFILE) return descriptor_shortage(access(), descriptors_needed_);
  return explain_denial(counter, error).value_or(explain_rejection(counter, error));
}

Reason Refusals::why_not_in_kernel() {
  return bytelane::explain_denial(access(), Privilege::own_kernel_mode, EACCES).value_or(Reason{});
}

const Access& Refusals::access() {
  if (!access_) access_ = read_access(*machine_);
  return *access_;
}

std::optional<Reason> Refusals::explain_denial(const Counter& counter, int error) {
  if (counter.subject != Subject::threads) {
    return bytelane::explain_denial(access(), Privilege::system_wide, error);
  }
  const bool needs_kernel = counter.code.exclude.user || happens_only_in_kernel(counter.code);
  const auto wanted = needs_kernel ? Privilege::own_kernel_mode : Privilege::own_user_space;
  if (error == EACCES && of_other_processes_ && !permission_blocker(access(), wanted) &&
      !access().has_cap_sys_admin) {
    return Reason{"the process belongs to another user, or may not be traced",
                  "run bytelane as that user, or with sudo"};
  }
  return bytelane::explain_denial(access(), wanted, error);
}

}  // namespace bytelane
