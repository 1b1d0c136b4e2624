#include "sources/dram/dram_judge.hpp"

#include <algorithm>
#include <utility>
#include "sources/core/event_rows.hpp"
#include "sources/dram/dram_watch.hpp"

namespace bytelane {
namespace {

// Where DRAM traffic cannot be set against a limit, what would help.
void add_limit_hints(const Plan& plan, const DramRow& total, std::vector<Finding>& notes) {
  if (total.total.per_second && total.in_bytes && !total.limit()) {
    const Reason reason = dram_of(plan).limits.why_no_peak.value_or(Reason{});
    notes.push_back({"no_limit", Severity::note, "DRAM",
                     "its limit is unknown, so there is no percentage" +
                         (reason.cause.empty() ? "" : ": " + reason.cause),
                     "measure one with 'bytelane bench --save', or " +
                         (reason.fix.empty() ? "give --peak" : reason.fix)});
  }
  const bool counts_a_command =
      !events_of(plan).empty() && events_of(plan)[0].scope == Scope::command;
  if (counts_a_command && !total.share_of(total.limit())) {
    notes.push_back({"try_pressure", Severity::note, "DRAM",
                     "these counters cannot tell whether memory limits the program",
                     "to find out, and to see which data and source lines wait, run: bytelane "
                     "where -- COMMAND"});
  }
}

class DramJudge : public Judge {
 public:
  using Judge::Judge;

  void pass_over(const Snapshot* before, const Snapshot& snapshot) override {
    if (before == nullptr || has_begun_) return;
    extend(passed_, window_between(*plan, *before, snapshot));
    if (passed_.seconds >= sound_interval_seconds)
      watch_.remember_rates(dram_rows(*plan, std::exchange(passed_, {})));
  }

  void count(const Interval& /*interval*/) override { has_begun_ = true; }

  void add_rows(const Window& window, Frame& frame, Findings& findings) const override {
    const auto& rows = frame.of<DramRows>() = dram_rows(*plan, window);
    frame.has_result = true;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const DramRowPlan& planned = dram_of(*plan).rows[at];
      const DramPlace& place = planned.place;
      const Reading& total = rows[at].total;
      if (!total.missing) continue;
      if (place.is_channel() || rows.size() == 1 || (place.group && planned.less.empty()))
        findings.check_counters(window, planned.traffic(), [&] { return describe(place); });
      const bool is_estimate = total.value && total.method == Method::estimated;
      if (frame.is_summary &&
          (place.is_channel() || place.group || (rows.size() == 1 && !is_estimate)))
        findings.add_gap(total.missing, describe(place));
    }
  }

  void follow(const Interval& interval, const Frame& frame) override {
    if (!frame.is_too_short) watch_.add(*plan, interval.span, frame.of<DramRows>());
  }

  void conclude(std::span<const Window> /*runs*/, Frame& summary,
                Findings& findings) const override {
    auto& mean = summary.of<DramRows>();
    watch_.withhold_shares(mean);
    watch_.add_saturated_seconds(mean);
    std::ranges::move(watch_.findings(*plan, mean, summary.seconds),
                      std::back_inserter(findings.faults));
    add_limit_hints(*plan, mean.front(), findings.hints);
    // Empty channels deserve a warning only once the populated ones are saturated.
    const bool saturated =
        std::ranges::count(findings.faults, "dram_saturated", &Finding::code) > 0;
    for (Finding& finding : findings.known) {
      if (saturated && finding.code == "channels_unpopulated") finding.severity = Severity::warning;
    }
  }

 private:
  DramWatch watch_;
  Window passed_;  // intervals before the run, until they are long enough for a rate
  bool has_begun_ = false;
};

}  // namespace

std::unique_ptr<Judge> dram_judge(const Plan& plan) {
  return dram_of(plan).rows.empty() ? nullptr : std::make_unique<DramJudge>(plan);
}

}  // namespace bytelane
