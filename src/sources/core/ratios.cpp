#include "sources/core/ratios.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace bytelane {
namespace {

struct Quotient {
  double above = 0;
  double below = 0;
  bool is_scheduled_together = true;
  std::set<std::string> kinds;  // of core; empty = all
};

Quotient quotient_of_rows(const Plan& plan, const RatioPlan& planned, double above, double below) {
  const auto group = [&](std::size_t index) { return plan.counters[index].group; };
  return {above, below,
          std::ranges::equal(events_of(plan)[planned.numerator].counters,
                             events_of(plan)[planned.denominator].counters, {}, group, group)};
}

// Uses the unscaled counts, because the two rows are not scaled alike: an event is scaled only if
// every kind of core counts it.
Quotient quotient_on_shared_cores(const Plan& plan, const Window& window,
                                  const RatioPlan& planned) {
  const auto place_of = [&](std::size_t index) {
    return std::pair{std::string_view(plan.counters[index].pmu), plan.counters[index].cpu};
  };
  const auto has_run = [&](std::size_t index) {
    const std::string& pmu = plan.counters[index].pmu;
    const bool is_kind_of_core = !pmu.empty() && pmu != "cpu";
    return is_kind_of_core && window.tallies[index].fault == Fault::none &&
           window.tallies[index].own_running_ns > 0;
  };
  std::map<std::pair<std::string_view, int>, std::size_t> denominators;
  for (const std::size_t index : events_of(plan)[planned.denominator].counters) {
    if (has_run(index)) denominators.emplace(place_of(index), index);
  }
  Quotient quotient;
  for (const std::size_t index : events_of(plan)[planned.numerator].counters) {
    const auto partner = denominators.find(place_of(index));
    if (!has_run(index) || partner == denominators.end()) continue;
    const Tally& above = window.tallies[index];
    const Tally& below = window.tallies[partner->second];
    quotient.above += above.own_count * (below.own_running_ns / above.own_running_ns);
    quotient.below += below.own_count;
    quotient.kinds.insert(plan.counters[index].pmu);
    if (plan.counters[index].group != plan.counters[partner->second].group) {
      quotient.is_scheduled_together = false;
    }
  }
  return quotient;
}

}  // namespace

std::optional<Ratio> ratio_of(const Plan& plan, const Window& window, const RatioPlan& planned,
                              const std::vector<EventRow>& rows) {
  const Reading& above = rows[planned.numerator].reading;
  const Reading& below = rows[planned.denominator].reading;
  if (!above.value || !below.value ||
      rows[planned.numerator].mode != rows[planned.denominator].mode) {
    return std::nullopt;
  }
  const Quotient quotient = above.partial || below.partial
                                ? quotient_on_shared_cores(plan, window, planned)
                                : quotient_of_rows(plan, planned, *above.value, *below.value);
  if (quotient.below == 0) return std::nullopt;

  Ratio ratio{.name = planned.name,
              .is_share = planned.is_share,
              .only_on = fmt::format("{}", fmt::join(quotient.kinds, " and "))};
  ratio.reading.method = std::max(above.method, below.method);
  if (ratio.reading.method == Method::scaled && !quotient.is_scheduled_together) {
    ratio.reading.method = Method::estimated;
  }
  if (planned.is_share && quotient.above > quotient.below) {
    ratio.reading.missing = {"unreliable: the part exceeds the whole"};
    return ratio;
  }
  ratio.reading.value = quotient.above / quotient.below;
  if (!ratio.only_on.empty()) {
    ratio.reading.partial = true;
    ratio.reading.missing = {"only on " + ratio.only_on + ", where both events were counted"};
  }
  return ratio;
}

}  // namespace bytelane
