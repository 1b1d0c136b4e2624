#include <set>

#include "base/text.hpp"
#include "rig/rig.hpp"

namespace bytelane::test {
namespace {

// The fields of each line of perf's CSV.
std::vector<std::vector<std::string>> fields_of(const std::string& text) {
  std::vector<std::vector<std::string>> lines;
  for (const auto line : split(text, '\n')) {
    const auto fields = split(line, ',');
    if (fields.size() > 3) lines.emplace_back(fields.begin(), fields.end());
  }
  return lines;
}

TEST_F(Rig, PlacesUnitsAndRatesAreThoseOfPerf) {
  for (const std::string mode :
       {"-A", "--per-core", "--per-die", "--per-socket", "--per-node", "--no-merge"}) {
    const auto ours = fields_of(capture("ours" + mode).err);
    const auto perfs = fields_of(capture("perfs" + mode).err);
    ASSERT_EQ(ours.size(), perfs.size()) << mode;
    ASSERT_GE(ours.size(), 2U) << mode;
    for (const auto& line : perfs) {
      const std::size_t value = line.size() - 7;
      const auto own = std::ranges::find_if(ours, [&](const auto& other) {
        return other.size() == line.size() && other[value + 2] == line[value + 2] &&
               (value == 0 || other[0] == line[0]);
      });
      ASSERT_NE(own, ours.end()) << mode << " " << line[0];
      const auto rate = [&](const auto& fields) {
        return std::stod(fields[value]) / std::stod(fields[value + 3]);
      };
      EXPECT_EQ((*own)[value + 1], "MiB");
      EXPECT_NEAR(rate(*own) / rate(line), 1, 0.02) << mode;
    }
  }
}

TEST_F(Rig, AWildcardNamesTheTracepointsThatPerfDoes) {
  const auto names = [](const char* name) {
    std::set<std::string> all;
    for (const auto& line : fields_of(capture(name).err)) all.insert(line[2]);
    return all;
  };
  EXPECT_EQ(names("our_wildcard"), names("perfs_wildcard"));
  EXPECT_TRUE(names("our_wildcard").contains("sched:sched_process_exec"));
}

TEST_F(Rig, PsShowsTheCgroupItsStallsAndTheNodesAndWhatIsNotOurs) {
  const Json row = row_with(capture("ps").last()["processes"], {{"name", "workload"}});
  EXPECT_EQ(row["cgroup"], "/empty");
  EXPECT_EQ(row["stall_share"], 0);
  EXPECT_NEAR(number(row["touched_bytes"]) / (1 << 20), 10, 3);
  double on_nodes = 0;
  for (const Json& node : row["nodes"]) on_nodes += number(node["bytes"]);
  EXPECT_NEAR(on_nodes / number(row["resident_bytes"]), 1, 0.02);
  const Json foreign = row_with(capture("nobody_ps").last()["processes"], {{"name", "workload"}});
  EXPECT_EQ(foreign["resident_bytes"], row["resident_bytes"]);
  EXPECT_THAT(text(foreign["unavailable"]), HasSubstr("not yours"));
}

TEST_F(Rig, ACgroupCanBeRecordedAndItsLimitIsSeen) {
  const Json faults = event_row(capture("record_cgroup").last(), "page-faults");
  EXPECT_EQ(faults["scope"], "cgroup");
  EXPECT_NEAR(number(faults["value"]), 5100, 100);
  const Json finding = findings_with(capture("at_limit").last(), "cgroup_at_limit").at(0);
  EXPECT_EQ(finding["where"], "cgroup /busy");
  EXPECT_THAT(text(finding["evidence"]), HasSubstr("killed a process"));
  const Json apart = capture("at_limit_apart").last();
  EXPECT_EQ(findings_with(apart, "cgroup_at_limit").at(0)["where"], "cgroup /busy");
}

}  // namespace
}  // namespace bytelane::test
