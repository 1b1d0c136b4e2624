#include "analysis/overview.hpp"
#include "sources/core/event_rows.hpp"
#include "support/outcome.hpp"
#include "views/prometheus.hpp"

namespace bytelane::test {
namespace {

Frame one_rate(double end_seconds, std::optional<double> count, const std::string& name = "event") {
  Frame frame{.end_seconds = end_seconds, .seconds = 1, .sources = {sources().front()}};
  frame.of<EventRows>() = {{.name = name, .unit = "count", .reading = Reading{.value = count}}};
  return frame;
}

TEST(Overview, KeepsPeaksAndGapsAtTheirExactTimesInBoundedSteps) {
  Overview overview;
  constexpr int seconds = 20'000;
  for (int second = 1; second <= seconds; ++second) {
    const double count = second == 4321 ? 99 : 10 + (second % 2);
    overview.add(one_rate(second, second == 77 ? std::nullopt : std::optional(count)));
  }
  const auto& steps = overview.steps();
  ASSERT_EQ(steps.size(), 4096U);
  const auto ending_at = [&](double second) {
    return *std::ranges::lower_bound(
        steps, second, {}, [](const Overview::Step& step) { return step.span.end_seconds; });
  };
  EXPECT_EQ(ending_at(4321).intervals, 1U);
  EXPECT_EQ(ending_at(4321).levels[0].peak, 99);
  EXPECT_TRUE(ending_at(77).levels[0].has_gap);
  EXPECT_EQ(ending_at(77).levels[0].mean(), std::nullopt);

  double amount = 0;
  for (const Overview::Step& step : steps) {
    amount += step.levels[0].amount;
    EXPECT_LE(step.intervals, 4U * seconds / 4096);
  }
  EXPECT_EQ(amount, (10.5 * seconds) - 11 - 11 + 99);
}

TEST(PrometheusPage, CountersNeverFallAndLabelsStayText) {
  const Plan plan;
  PrometheusPage page(plan);
  const std::string name = "a\"\\\n";
  EXPECT_THAT(page.after(one_rate(1, 5, name), 0),
              HasSubstr(R"({event="a\"\\\\x0a",unit="count"} 5)"));
  EXPECT_THAT(page.after(one_rate(2, std::nullopt, name), 0), Not(HasSubstr("events_total")));
  EXPECT_THAT(page.after(one_rate(3, 2, name), 0), HasSubstr("} 7\n"));
}

}  // namespace
}  // namespace bytelane::test
