#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/source.hpp"
#include "events/resolver.hpp"
#include "sources/metrics/catalogue.hpp"

namespace bytelane {

inline constexpr std::size_t most_metrics_in_run = 256;

// Their events are counted for the target of the request's CoreRequest.
struct MetricRequest {
  // "NAME=FORMULA", which is then shown, or else the names of known metrics and groups, with commas
  // between them. Throws Error.
  void add(std::string_view text);
  [[nodiscard]] bool empty() const { return names.empty() && definitions.empty(); }

  std::vector<MetricDefinition> definitions;  // these override built-in and earlier ones
  std::vector<std::string> names;             // to show; none = all of `definitions`
  Parts source_options;  // the request's parts for sources that only a formula asks for
};

struct PlannedMetric {
  std::string name;
  std::string unit;
  std::string formula;
  std::optional<Reason> unavailable;  // then there is no formula
};

struct MetricPlan {
  std::vector<PlannedMetric> metrics;  // each after those that it names
  std::vector<std::size_t> shown;
};

// "dram.bytes": one of a source's amounts, over the whole machine.
struct SourceFigure {
  std::string name;
  const Source* source = nullptr;
  std::size_t metric = 0;
};
[[nodiscard]] std::vector<SourceFigure> known_figures();

// Adds the metrics, and the events and sources that they need and the plan lacks. Throws Error for
// an unknown name or event, and for a metric that depends on itself.
void plan_metrics(Plan& plan, const Machine& machine, const Request& request);
// The same for a saved run, which keeps its own metrics. An event that it lacks is no error.
void add_metrics_to_saved(Plan& plan, const MetricRequest& request);

// The first formula that can be counted here. One that has no alternative is always taken.
[[nodiscard]] const Formula* formula_for(const MetricDefinition& metric, const Resolver& resolver);
[[nodiscard]] Reason why_no_formula(const Machine& machine);

}  // namespace bytelane
