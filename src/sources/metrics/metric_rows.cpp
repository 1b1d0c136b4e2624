#include "sources/metrics/metric_rows.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "sources/core/event_rows.hpp"
#include "sources/metrics/event_match.hpp"
#include "sources/metrics/metric_plan.hpp"

namespace bytelane {
namespace {

// As perf allows: a share that is a difference of counts can come out a little below zero.
constexpr double least_share = -0.02;

// Gives an input's value from the frame, or from the metrics before.
using Input = std::function<MetricRow(const Frame&, const MetricRows&)>;

Input missing_input(const Reason& reason) {
  return [reason](const Frame&, const MetricRows&) {
    return MetricRow{.reading = Reading{.missing = reason}};
  };
}

MetricRow seconds_of(const Frame& frame, const MetricRows& /*before*/) {
  if (frame.is_timed) return {.reading = Reading{.value = frame.seconds}};
  return {.reading = Reading{.missing = Reason{"the file has no times"}}};
}

// The source's total or, where it has none, the sum of its widest places.
Reading total_of(const SourceFigure& figure, const Frame& frame) {
  const auto rows = rows_of(*figure.source, frame);
  const auto depth_of = [](const Row& row) { return row.place.labels.size(); };
  const auto widest = std::ranges::min_element(rows, {}, depth_of);
  Reading total;
  for (const Row& row : rows) {
    if (depth_of(row) != depth_of(*widest)) continue;
    const Reading& part = row.readings[figure.metric];
    if (!part.whole()) return part;
    total.value = total.value.value_or(0) + part.value.value_or(0);
    total.method = std::max(total.method, part.method);
    if (part.running_fraction)
      total.running_fraction = std::min(total.running_fraction.value_or(1), *part.running_fraction);
  }
  return total;
}

struct BoundMetric {
  const PlannedMetric* planned = nullptr;
  std::optional<Formula> formula;
  std::vector<Input> inputs;
  std::set<std::vector<int>> schedules;  // the groups of each of its events
};

class MetricJudge : public Judge {
 public:
  explicit MetricJudge(const Plan& of) : Judge(of) {
    EventFinder events(of);
    for (const PlannedMetric& planned : of.of<MetricPlan>().metrics) {
      BoundMetric metric{&planned};
      if (!planned.unavailable) bind(metric, metric.formula.emplace(planned.formula), events);
      metrics_.push_back(std::move(metric));
    }
  }

  void add_rows(const Window& /*window*/, Frame& frame, Findings& findings) const override {
    MetricRows rows;
    for (const BoundMetric& metric : metrics_) rows.push_back(row_of(metric, frame, rows));
    for (const std::size_t index : plan->of<MetricPlan>().shown) {
      if (frame.is_summary) findings.add_gap(rows[index].root_cause, rows[index].name);
      frame.of<MetricRows>().push_back(rows[index]);
    }
    if (frame.sources.size() == 1) frame.has_result = true;  // else the inputs' sources decide
  }

 private:
  void bind(BoundMetric& metric, const Formula& formula, EventFinder& events) const {
    std::vector<EventFinder::Match> matches;
    bool may_mix_modes = false;
    for (const Token& input : formula.inputs()) {
      auto& match = matches.emplace_back();
      if (input.kind == Token::Kind::bracketed) match = events.find(input.text);
      may_mix_modes = may_mix_modes || (match.row && match.follows_modes && !match.is_user_part);
    }
    for (std::size_t at = 0; at < matches.size(); ++at) {
      const auto& match = matches[at];
      if (match.missing) {
        metric.inputs.push_back(missing_input(*match.missing));
      } else if (!match.row) {
        metric.inputs.push_back(named_input(formula.inputs()[at].text));
      } else if (match.is_user_part && match.follows_modes && may_mix_modes) {
        metric.inputs.push_back(
            missing_input({formula.inputs()[at].text + " was counted only in user space",
                           "if that is what you mean, add :u to the event in the formula"}));
      } else {
        metric.inputs.push_back(event_input(*match.row, match.follows_modes, metric));
      }
    }
  }

  Input event_input(std::size_t index, bool follows_modes, BoundMetric& metric) const {
    std::vector<int> groups;
    for (const std::size_t counter : events_of(*plan)[index].counters) {
      if (plan->counters[counter].pmu != "software")
        groups.push_back(plan->counters[counter].group);
    }
    if (!groups.empty()) metric.schedules.insert(groups);
    return [index, follows_modes](const Frame& frame, const MetricRows&) {
      const EventRow& event = frame.of<EventRows>()[index];
      return MetricRow{.reading = event.reading,
                       .scope = event.scope,
                       .mode = follows_modes ? std::optional(event.mode) : std::nullopt};
    };
  }

  [[nodiscard]] Input named_input(const std::string& name) const {
    if (name == "seconds") return seconds_of;
    for (std::size_t at = 0; at < metrics_.size(); ++at) {
      if (metrics_[at].planned->name != name) continue;
      return [at](const Frame&, const MetricRows& before) { return before[at]; };
    }
    const auto figures = known_figures();
    const auto found = std::ranges::find(figures, name, &SourceFigure::name);
    if (found == figures.end()) return missing_input({name + " is unknown to this bytelane"});
    const auto gaps = missing_rows(*found->source, *plan);
    const Reason absence =
        gaps.empty() ? Reason{name + " was not measured in this run"} : gaps[0].reason;
    return [figure = *found, absence](const Frame& frame, const MetricRows&) {
      MetricRow row{.reading = total_of(figure, frame), .scope = Scope::machine};
      if (!row.reading.value && !row.reading.missing) row.reading.missing = absence;
      return row;
    };
  }

  static MetricRow row_of(const BoundMetric& metric, const Frame& frame, const MetricRows& before) {
    const PlannedMetric& planned = *metric.planned;
    MetricRow row{planned.name, planned.unit, Reading{.missing = planned.unavailable}};
    std::vector<Reading> readings;
    std::set<Scope> scopes;
    std::set<CountMode> modes;
    for (const Input& input : metric.inputs) {
      MetricRow part = input(frame, before);
      if (part.scope) scopes.insert(*part.scope);
      if (part.mode) modes.insert(*part.mode);
      if (!row.root_cause && !part.reading.whole()) {
        row.root_cause = part.root_cause ? part.root_cause : part.reading.missing;
      }
      readings.push_back(std::move(part.reading));
    }
    if (!scopes.empty()) row.scope = *scopes.rbegin();
    if (!modes.empty()) row.mode = modes.size() == 1 ? *modes.begin() : CountMode::all;
    Reading& reading = row.reading;
    if (metric.formula) reading = metric.formula->evaluate(readings);
    // Inputs with different scopes, or multiplexed separately, did not count the same work.
    if (scopes.size() > 1 || (reading.method == Method::scaled && metric.schedules.size() > 1)) {
      reading.method = Method::estimated;
    }
    if (row.unit == share_unit && reading.value) reading = as_share(reading, *reading.value);
    if (!row.root_cause) row.root_cause = reading.missing;
    return row;
  }

  static Reading as_share(Reading reading, double share) {
    reading.value = std::max(share, 0.0);
    if (share >= least_share && share <= 1) return reading;
    return {.missing = Reason{share > 1 ? "unreliable: the part exceeds the whole"
                                        : "unreliable: the part is below zero"}};
  }

  std::vector<BoundMetric> metrics_;
};

}  // namespace

std::unique_ptr<Judge> metric_judge(const Plan& plan) {
  return plan.of<MetricPlan>().shown.empty() ? nullptr : std::make_unique<MetricJudge>(plan);
}

}  // namespace bytelane
