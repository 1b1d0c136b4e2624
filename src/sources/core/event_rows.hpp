#pragma once

#include <optional>
#include <string>
#include <vector>
#include "analysis/judge.hpp"
#include "analysis/reading.hpp"
#include "bytelane/count.hpp"

namespace bytelane {

// A quotient of two event rows that is shown beside the first.
struct RatioPlan {
  std::string name;
  std::size_t numerator = 0;
  std::size_t denominator = 0;
  bool is_share = false;  // then it cannot exceed 1
};

// The CPU, core, socket, thread or PMU that a row covers. Empty for the event's total.
struct EventPlace {
  std::string name;  // "CPU3"
  std::string pmu;
  int cpus = 0;

  [[nodiscard]] bool is_total() const { return name.empty() && pmu.empty(); }
  [[nodiscard]] std::string text() const {
    return name.empty() || pmu.empty() ? name + pmu : name + " " + pmu;
  }
};

struct EventRowPlan {
  std::string name;
  std::string level;  // the heading in the default view: "L2"
  std::string unit = "count";
  Scope scope = Scope::command;
  std::vector<std::size_t> counters;
  bool partial = false;  // some cores have no such event
  std::optional<Reason> unavailable;
  std::string cgroup;  // in perf's output, where rows of one name may have several
  // Only stat has these, so recordings do not keep them.
  bool is_usage = false;
  bool names_its_mode = false;
  EventPlace place;
};

struct CorePlan {
  std::vector<EventRowPlan> events;
  std::vector<RatioPlan> ratios;
};

[[nodiscard]] auto& events_of(auto& plan) { return plan.template of<CorePlan>().events; }

struct Ratio {
  std::string name;
  bool is_share = false;
  Reading reading;
  std::string only_on;  // the kinds of core that have both events, where not all do: "cpu_core"
};

struct CorePart {
  std::string pmu;
  std::optional<double> value;
};

struct EventRow {
  std::string name;
  std::string level;
  std::string unit;
  Scope scope = Scope::command;
  CountMode mode = CountMode::all;
  Reading reading;
  std::vector<CorePart> parts;  // where a thread's count is the sum over kinds of core
  std::optional<Ratio> ratio;
  std::optional<double> spread;  // over repeated runs
  std::string cgroup;
  bool is_usage = false;
  bool names_its_mode = false;
  bool is_refused = false;  // the machine or the kernel cannot count it
  EventPlace place;
  double running_seconds = 0;  // of all its counters
  double relative_error = 0;   // of the mean of repeated runs
};

using EventRows = std::vector<EventRow>;

[[nodiscard]] CountMode mode_of(const Plan& plan, const EventRowPlan& row);
[[nodiscard]] EventRow event_row(const Plan& plan, const Window& window,
                                 const EventRowPlan& planned);
[[nodiscard]] std::unique_ptr<Judge> core_judge(const Plan& plan);

}  // namespace bytelane
