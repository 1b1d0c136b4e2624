#pragma once

#include <string>
#include <vector>

#include "analysis/link_plan.hpp"
#include "analysis/link_sample.hpp"
#include "analysis/time_base.hpp"

namespace bytelane {

// The bytes of one direction, over the time for which they are known.
struct Flow {
  double bytes = 0;
  double seconds = 0;
  double capacity_bytes = 0;  // what could have moved in that time; NaN if unknown
};

// One link, or a GPU's links together, over one interval or the sum of many.
struct LinkTally {
  Directions<Flow> payload;
  Directions<Flow> wire;
  Flow two_way;
  ByLinkError<double> errors{};
  bool counts_errors = false;
  bool always_down = true;
  bool ends_down = false;
  double measured_share = 1;  // of a total's active links
  bool implausible = false;
  std::string missing;  // why some or all of the traffic is not in the flows
};

struct GpuWindow {
  LinkTally total;
  std::vector<LinkTally> links;  // as in the plan
  std::string lost;              // why the GPU did not answer
};

// `seconds` is the length of the interval, for sources that give rates.
[[nodiscard]] GpuWindow gpu_window(const GpuPlan& gpu, TimeBase time_base, const GpuSample& before,
                                   const GpuSample& after, double seconds);
void extend(GpuWindow& total, const GpuWindow& next);

}  // namespace bytelane
