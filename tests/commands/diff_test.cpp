#include "commands/diff_support.hpp"

namespace bytelane::test {
namespace {

std::vector<double> steady(double mean) {
  return {mean, 1.001 * mean, 0.999 * mean, 1.002 * mean, 0.998 * mean};
}

TEST_F(Diff, EachVerdictHasItsMeaning) {
  const auto verdict = [&](const std::vector<double>& before, const std::vector<double>& after) {
    return row_named(diff(summary_with("x", before), summary_with("x", after)), "x")["verdict"];
  };
  EXPECT_EQ(verdict(steady(1e6), steady(1.01e6)), "same");
  EXPECT_EQ(verdict(steady(1e6), steady(1.03e6)), "higher");
  EXPECT_EQ(verdict(steady(1e6), steady(0.5e6)), "lower");
  EXPECT_EQ(verdict({900, 1000, 1100}, {900, 1000, 1100}), "unclear");
  EXPECT_EQ(verdict({1000}, {9000}), "unclear");
  EXPECT_EQ(verdict(steady(1e6), {2e6}), "higher");
  EXPECT_EQ(verdict({0, 0, 0}, {0, 0, 0}), "same");
  EXPECT_EQ(verdict({0, 0, 0}, steady(500)), "higher");
  EXPECT_EQ(verdict({0, 0, 0}, {1, 1, 0}), "unclear");
}

TEST_F(Diff, TheLargestRealChangeComesFirstAndMoreRowsWidenEachInterval) {
  Json before = summary_with("small", steady(1e6));
  Json after = summary_with("small", steady(1.1e6));
  const double alone = number(row_named(diff(before, after), "small")["high"]);
  before["events"].push_back(summary_with("noisy", {1, 9000, 5})["events"][0]);
  after["events"].push_back(summary_with("noisy", {90000, 1, 4})["events"][0]);
  before["events"].push_back(summary_with("large", steady(1e6))["events"][0]);
  after["events"].push_back(summary_with("large", steady(0.5e6))["events"][0]);
  const Json rows = diff(before, after).last()["rows"];
  EXPECT_EQ(rows[0]["name"], "large");
  EXPECT_DOUBLE_EQ(number(rows[0]["ratio"]), 0.5);
  EXPECT_EQ(rows[1]["name"], "small");
  EXPECT_GT(number(rows[1]["high"]), alone);
}

TEST_F(Diff, TheLaunchersOwnMemoryIsNoChangeOfThePeak) {
  const auto verdict = [&](double before_bytes, double after_bytes) {
    const auto batch = [](double bytes) {
      return summary_with("peak-rss", std::vector(10, bytes), {{"unit", "bytes"}});
    };
    return row_named(diff(batch(before_bytes), batch(after_bytes)), "peak-rss")["verdict"];
  };
  // Two measured batches of programs that need less than either.
  EXPECT_EQ(verdict(2'047'181, 2'665'267), "unclear");
  EXPECT_EQ(verdict(2.6e6, 5e6), "higher");
  EXPECT_EQ(verdict(100e6, 103e6), "higher");
}

TEST_F(Diff, StatKeepsEachRunOfEventsChannelsAndMetrics) {
  kernel.rate_of = [&](const PerfRequest&) {
    return Rate{1e6 * (1 + std::floor(to_seconds(kernel.time)))};
  };
  const Json summary = run("stat -r 3 --json -- /bin/true").last();
  const Json faults = event_row(summary, "page-faults");
  const auto runs = faults["each_run"]["value"].get<std::vector<double>>();
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_LT(runs[0], runs[2]);
  EXPECT_NEAR((runs[0] + runs[1] + runs[2]) / 3, number(faults["value"]), 1);
  EXPECT_EQ(dram_row(summary, 1, "uncore_imc_2")["each_run"]["read_bytes_per_second"].size(), 3U);
  EXPECT_EQ(
      run("stat -r 2 -M ipc --json -- /bin/true").last()["metrics"][0]["each_run"]["value"].size(),
      2U);
}

TEST_F(Diff, AModelledFigureNeedsOneRunAndIsNeverSetAgainstACountedOne) {
  const Json modelled = summary_with("instructions", {1e6}, {{"method", "modelled"}});
  const Json more = summary_with("instructions", {1.05e6}, {{"method", "modelled"}});
  EXPECT_EQ(row_named(diff(modelled, more), "instructions")["verdict"], "higher");
  Json other_cache = more;
  other_cache["model"] = "last level 32 MiB";
  for (const Json& after : {summary_with("instructions", steady(2e6)), other_cache}) {
    const Outcome outcome = diff(modelled, after, "--gate instructions=500%");
    EXPECT_EQ(row_named(outcome, "instructions")["ratio"], nullptr);
    EXPECT_EQ(row_named(outcome, "instructions")["verdict"], "unclear");
    EXPECT_EQ(count_of(outcome, "methods_differ"), 1U);
    EXPECT_EQ(outcome.status, 4);
  }
}

TEST_F(Diff, WhatWouldMakeADifferenceFalseIsWarnedOf) {
  Json before = summary_with("faults", steady(1e6));
  before.update({{"subject", "'a'"}, {"machine", {{"cpu", "A"}}}, {"cpu_seconds", 1}});
  Json after = summary_with("page-faults:u", steady(1e5), {{"mode", "user"}});
  after.update({{"subject", "'b'"}, {"machine", {{"cpu", "B"}}}, {"cpu_seconds", 1}});
  const Outcome outcome = diff(before, after);
  for (const char* code : {"machines_differ", "commands_differ", "methods_differ"})
    EXPECT_EQ(count_of(outcome, code), 1U) << code;
  EXPECT_THAT(text(row_named(outcome, "page-faults:u")["reason"]), HasSubstr("user space only"));

  const Json partial = summary_with("faults", steady(1e5), {{"partial", true}});
  EXPECT_EQ(row_named(diff(before, partial), "faults")["verdict"], "missing");
}

TEST_F(Diff, ASavedRunThatCrashedIsNoImprovement) {
  const std::string good = run("stat -r 3 -e cycles --json -- /bin/true").err;
  const Outcome outcome =
      diff_texts(good, run("stat -r 3 -e cycles --json -- /bin/false").err, "--gate cycles=5%");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, HasSubstr("exit status 0 against 1"));
  EXPECT_EQ(diff_texts(good, good, "--gate cycles=5%").status, 0);
}

TEST_F(Diff, NoGatePassesOnACrashALeftoverOrAPartialRow) {
  const std::string failed = run("stat -r 3 -e cycles --json -- /bin/false").err;
  EXPECT_THAT(diff_texts(failed, failed, "--gate cycles=5%").out, HasSubstr("gate failed"));

  Json before = summary_with("x", steady(1e6));
  before["cpu_seconds"] = 1;
  Json leftover = before;
  leftover["findings"] = {{{"code", "work_outlived_count"}}};
  EXPECT_THAT(diff(before, leftover, "--gate x=5%").err, HasSubstr("left processes running"));

  before["events"].push_back(
      summary_with("x", {5}, {{"group", "other"}, {"partial", true}})["events"][0]);
  EXPECT_THAT(diff(before, before, "--gate x=5%").err, HasSubstr("only a part was measured"));
}

TEST_F(Diff, CountsThatMayBeOfAChosenLengthAreWarnedOf) {
  Json shorter = summary_with("x", {1000});
  shorter["seconds"] = 1;
  Json longer = shorter;
  longer["seconds"] = 2;
  EXPECT_EQ(findings_with(diff(shorter, longer).last(), "lengths_differ").at(0)["severity"],
            "warning");
}

TEST_F(Diff, RecordingsOfTwoLengthsAreComparedPerSecondAsOneRunEach) {
  play("rtx3090", R"("traffic": [{"tx": 5e9, "rx": 1e9}])");
  run("record --duration 3 -o " + directory.path("short"));
  play(
      "rtx3090",
      R"("traffic": [{"tx": 2e9, "rx": 1e9}], "faults": [{"kind": "down", "links": [2], "from": 1.5}])");
  run("record --duration 30 -o " + directory.path("long"));
  const Outcome outcome =
      run("diff --json " + directory.path("short") + " " + directory.path("long"));
  EXPECT_EQ(row_named(outcome, "page-faults")["unit"], "count/s");
  EXPECT_NEAR(number(row_named(outcome, "page-faults")["ratio"]), 1, 1e-6);
  EXPECT_NEAR(number(row_named(outcome, "bytes_per_second", "socket 1 uncore_imc_3")["ratio"]), 1,
              1e-6);
  const Json link = row_named(outcome, "tx_bytes_per_second", "GPU 1 link 0");
  EXPECT_NEAR(number(link["ratio"]), 0.4, 1e-3);
  EXPECT_EQ(link["verdict"], "unclear");
  EXPECT_EQ(count_of(outcome, "lengths_differ") + count_of(outcome, "one_run"), 2U);
  EXPECT_THAT(outcome.last()["came"].dump(), HasSubstr("link_down"));
  EXPECT_THAT(run("diff --json " + directory.path("long") + " " + directory.path("short"))
                  .last()["went"]
                  .dump(),
              HasSubstr("link_down"));
}

TEST_F(Diff, ACommandThatGotFasterKeepsItsAmounts) {
  const auto perf_text = [](const char* subject, const char* faults, const char* seconds) {
    return fmt::format(
        " Performance counter stats for {} (9 runs):\n\n {:>17}      page-faults   ( +-  0.10% "
        ")\n\n"
        "  {} +- 0.00100 seconds time elapsed  ( +-  0.10% )\n",
        subject, faults, seconds);
  };
  const Outcome command = diff_texts(perf_text("'a'", "20,000", "2.00000"),
                                     perf_text("'a'", "10,000", "1.00000"), "--json");
  EXPECT_EQ(row_named(command, "page-faults")["verdict"], "lower");
  EXPECT_EQ(row_named(command, "seconds")["ratio"], 0.5);
  for (const char* subject : {"'system wide'", "process id '7'"}) {
    const Outcome window = diff_texts(perf_text(subject, "20,000", "2.00000"),
                                      perf_text(subject, "10,000", "1.00000"), "--json");
    EXPECT_EQ(row_named(window, "page-faults")["ratio"], 1) << subject;
  }
}

TEST_F(Diff, ARateAboveThePeakIsNotCompared) {
  const std::string sound = run("mem --peak 100 --duration 1 --json").out;
  const Outcome outcome =
      diff_texts(sound, run("mem --peak 0.01 --duration 1 --json").out, "--json");
  EXPECT_EQ(row_named(outcome, "bytes_per_second", "DRAM")["verdict"], "missing");
  const std::string nothing = summary_with("x", {1}, {{"value", nullptr}}).dump();
  EXPECT_EQ(diff_texts(nothing, nothing).status, 3);
}

TEST_F(Diff, GatesSayWhyTheyFail) {
  const auto outcome_of = [&](const std::vector<double>& after, const std::string& gate) {
    const Outcome outcome =
        diff(summary_with("x", steady(1e6)), summary_with("x", after), "--gate " + gate);
    const std::string word = outcome.last()["gates"][0]["outcome"];
    EXPECT_EQ(outcome.status, word == "passed" ? 0 : 4);
    EXPECT_EQ(outcome.err.empty(), word == "passed");
    return word;
  };
  EXPECT_EQ(outcome_of(steady(1.03e6), "x=5%"), "passed");
  EXPECT_EQ(outcome_of(steady(1.07e6), "x=0.05"), "worse");
  EXPECT_EQ(outcome_of(steady(0.5e6), "x=5%"), "passed");
  EXPECT_EQ(outcome_of(steady(0.5e6), "x=-5%"), "worse");
  EXPECT_EQ(outcome_of({0.8e6, 1e6, 1.2e6}, "x=5%"), "too_noisy");
  EXPECT_EQ(outcome_of(steady(1e6), "y=5%"), "not_measured");
  for (const char* gate : {"x", "x=5", "=5%", "x=%", "x=--5%"}) {
    EXPECT_EQ(
        diff(summary_with("x", {1}), summary_with("x", {1}), std::string("--gate ") + gate).status,
        2)
        << gate;
  }
}

TEST_F(Diff, ForABandwidthWorseIsLowerAndAppendedResultsAreRuns) {
  const auto bench = [](double rate) {
    std::string lines;
    for (const double run : steady(rate)) {
      lines += fmt::format(
          R"({{"schema":1,"type":"bandwidth","results":[{{"kernel":"read","threads":4,"bytes_per_second":{}}}]}})"
          "\n",
          run);
    }
    return lines;
  };
  EXPECT_EQ(diff_texts(bench(50e9), bench(45e9), "--gate bytes_per_second=5%").status, 4);
  const Outcome swapped = diff_texts(bench(45e9), bench(50e9), "--gate bytes_per_second=5% --json");
  EXPECT_EQ(swapped.status, 0);
  EXPECT_EQ(swapped.last()["after"]["runs"], 5);
  const std::string limits = content_of(BYTELANE_SOURCE_DIR "/tests/formats/limits-version-1.json");
  EXPECT_EQ(diff_texts(limits, limits, "--json").last()["rows"][0]["ratio"], 1);
}

TEST_F(Diff, JsonIsReadAsUsersSaveIt) {
  const std::string saved = run("stat -r 2 -e cycles --json -- /bin/true").err;
  const Json summary = Json::parse(saved);
  const std::string clean = diff_texts(saved, saved, "--json").out;
  std::string utf16 = "\xff\xfe";
  for (const char letter : summary.dump(4))
    utf16 += letter == '\n' ? std::string("\r\0\n\0", 4) : std::string{letter, '\0'};
  for (const std::string& form : {summary.dump(2), summary.dump(), Json::array({summary}).dump(2),
                                  Json::array({summary}).dump(), utf16,
                                  "{\n{\"level\": \"info\"}\nworking..." + saved + "done\n"}) {
    EXPECT_EQ(diff_texts(saved, form, "--json").out, clean) << form;
  }
}

TEST_F(Diff, BadFilesAreRefusedWithTheCause) {
  const std::string saved = run("stat -e cycles --interval 1 --duration 2 --json").out;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "after is empty"},
      {saved.substr(0, saved.size() - 20), "after:3: a result is cut off"},
      {saved.substr(0, saved.find('\n') + 50), "intervals have no summary"},
      {"Dear reader\n", "saved with --json"},
      {run("stat --dry-run --json").out, "type 'plan'"},
      {R"({"schema":2,"type":"summary"})", "later bytelane"},
      {R"({"schema":1,"type":"summary","events":[{"name":"cycles","value":"many"}]})", "damaged"},
      {summary_with("other", {1}).dump(), "no figure in common"},
      {saved + run("stat -e cycles --json -- /bin/true").err, "not runs of the same thing"}};
  for (const auto& [content, cause] : cases) {
    const Outcome outcome = diff_texts(saved, content);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_THAT(diff_texts(saved, saved, "-o " + directory.path("after")).err,
              HasSubstr("would overwrite"));
}

TEST_F(Diff, ANameStaysTextInCsv) {
  const std::string saved = summary_with("=1+1,\"x\"", {1}).dump();
  EXPECT_THAT(diff_texts(saved, saved, "--format csv").out, HasSubstr(",\"'=1+1,\"\"x\"\"\","));
}

TEST_F(Diff, OptionsThatCannotApplyAreRefused) {
  for (const char* words :
       {"diff a", "diff a b c", "diff - -", "diff a b -r 3", "diff --run a b --llc-size 1MiB",
        "diff --outliers a b c --gate x=1%", "diff a b --json --format markdown", "stat --simulate",
        "stat --simulate -a true", "stat --simulate -e cycles true",
        "stat --simulate --llc-size 1000001 true", "stat --simulate --line-size 48 true"}) {
    const Outcome outcome = run(words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, Not(HasSubstr("cannot read"))) << words;
  }
}

}  // namespace
}  // namespace bytelane::test
