#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/judge.hpp"
#include "analysis/reading.hpp"
#include "bytelane/count.hpp"

namespace bytelane {

struct MetricRow {
  std::string name;
  std::string unit;
  Reading reading;
  std::optional<Scope> scope;        // the widest of its inputs'; none without counts
  std::optional<CountMode> mode;     // none if no input tells modes apart
  std::optional<Reason> root_cause;  // `reading.missing` without the chain of input names
};

using MetricRows = std::vector<MetricRow>;

[[nodiscard]] std::unique_ptr<Judge> metric_judge(const Plan& plan);

}  // namespace bytelane
