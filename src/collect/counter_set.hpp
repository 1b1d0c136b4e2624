#pragma once

#include <vector>

#include "analysis/source.hpp"
#include "collect/open_counters.hpp"

namespace bytelane {

// A plan's counters, open.
class CounterSet {
 public:
  CounterSet(Kernel& kernel, const Machine& machine, Plan plan, const Attachment& attachment = {});

  // The plan as it was opened: with refusals, and what had to be given up.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] bool counts_anything() const;
  [[nodiscard]] std::optional<Reason> first_refusal() const {
    return bytelane::first_refusal(plan_);
  }
  // Looks for new links after each snapshot of an endless run. True if a reader has changed the
  // plan.
  [[nodiscard]] bool look_again();
  void start();
  // Counters are never reset, so readers do not disturb each other.
  [[nodiscard]] Snapshot snapshot();
  // Some counters saturate instead of wrapping. Call snapshot() or keep_from_sticking() at least
  // this often.
  [[nodiscard]] std::optional<Nanoseconds> longest_time_unread() const;
  void keep_from_sticking();
  [[nodiscard]] bool readable_in_user_space();
  // Lets the sources count for a moment before a command starts.
  void take_baselines();
  void add_finding(Finding finding) { plan_.findings.push_back(std::move(finding)); }

 private:
  [[nodiscard]] Snapshot read_groups();
  void read_files(Snapshot& snapshot);
  void renew_before_they_stick(Snapshot& snapshot);

  Kernel* kernel_;
  Plan plan_;
  std::vector<OpenGroup> groups_;
  std::vector<std::size_t> files_;  // the counters that are read as text
  std::vector<RawValue> carried_;   // from before each was reopened; empty if none ever is
  bool is_started_ = false;
  std::vector<std::uint64_t> read_buffer_;
};

// Attaches to every thread that the processes have, and to all that they start later.
[[nodiscard]] CounterSet attach_to_processes(Kernel& kernel, const Machine& machine,
                                             const Plan& plan, const std::vector<int>& processes,
                                             bool with_children = true);

}  // namespace bytelane
