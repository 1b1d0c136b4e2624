#include "compare/caveats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/findings.hpp"
#include "compare/comparison.hpp"
#include "compare/ratio_interval.hpp"

namespace bytelane::compare {
namespace {

void warn_if_different(std::vector<Finding>& findings, const char* code, const char* what,
                       const std::string& before, const std::string& after) {
  if (before.empty() || after.empty() || before == after) return;
  findings.push_back({code, Severity::warning, what, fmt::format("{} against {}", before, after)});
}

void warn_of_methods(std::vector<Finding>& findings, const std::vector<Match>& matches) {
  std::map<std::string, std::vector<std::string>> names_by_evidence;
  for (const auto& [before, after, is_on_both_sides] : matches) {
    if (before.runs.empty() || after.runs.empty()) continue;
    const std::string& name = after.place.empty() ? after.name : after.place;
    if (const auto difference = difference_between(before, after); !difference.empty()) {
      names_by_evidence["not compared: " + difference].push_back(name);
    } else if (before.conditions != after.conditions && !before.conditions.empty() &&
               !after.conditions.empty()) {
      names_by_evidence[before.conditions + " against " + after.conditions].push_back(name);
    }
  }
  for (auto& [evidence, names] : names_by_evidence) {
    names.erase(std::ranges::unique(names).begin(), names.end());
    findings.push_back({"methods_differ", Severity::warning, name_some(names), evidence});
  }
}

void note_few_runs(std::vector<Finding>& findings, const std::vector<Match>& matches) {
  const auto any_figure = [&](const auto& test) {
    return std::ranges::any_of(matches, [&](const Match& match) {
      return match.before.runs.size() == 1 && match.after.runs.size() == 1 &&
             (test(match.before) || test(match.after));
    });
  };
  const char* appending =
      "save several runs of each with bytelane stat -r, or append their JSON to one file";
  if (any_figure(
          [](const Quantity& one) { return one.stated_error && !one.stated_error->freedom; })) {
    findings.push_back(
        {"noise_assumed", Severity::note, "one run on each side",
         "the intervals assume that runs vary by 10%, on top of each run's own error",
         "append several runs of each to its file, and their own noise is used"});
  } else if (any_figure([](const Quantity& one) { return !has_known_noise(one); })) {
    findings.push_back(
        {"one_run", Severity::note, "one run on each side",
         "that cannot tell a change from noise, and a recording's intervals do not count as runs",
         fmt::format("use diff --run, or {}", appending)});
  }
}

// These findings put a result's own figures in doubt, so they show even if both sides have them.
void repeat_doubts(std::vector<Finding>& findings, const Result& before, const Result& after) {
  for (const char* code : {"recording_cut", "work_outlived_count", "disturbed"}) {
    const auto find_in = [&](const Result& result) {
      return std::ranges::find(result.findings, code,
                               [](const KeyedFinding& one) { return one.finding.code; });
    };
    if (const auto found = find_in(after);
        found != after.findings.end() && find_in(before) != before.findings.end()) {
      findings.push_back(
          {code, Severity::warning, "both sides", found->finding.evidence, found->finding.advice});
    }
  }
}

}  // namespace

std::vector<Finding> caveats(const Result& before, const Result& after,
                             const std::vector<Match>& matches, bool is_paired) {
  std::vector<Finding> findings;
  for (const Result* result : {&before, &after}) {
    if (result->is_undecided) {
      findings.push_back({"inconclusive", Severity::note, result->name,
                          "'bytelane where' sampled too little of this run to decide, so it may "
                          "have missed findings"});
    }
    if (result->exit_status == 0) continue;
    findings.push_back({"command_failed", Severity::warning, result->name,
                        fmt::format("its command exited with status {}", result->exit_status)});
  }
  warn_if_different(findings, "machines_differ", "the CPUs", before.machine.cpu, after.machine.cpu);
  warn_if_different(findings, "machines_differ", "the kernels", before.machine.kernel_release,
                    after.machine.kernel_release);
  if (!is_paired) {
    warn_if_different(findings, "commands_differ", "what was measured", before.subject,
                      after.subject);
  }
  warn_if_different(findings, "methods_differ", "the kinds of result", before.type, after.type);
  warn_of_methods(findings, matches);
  repeat_doubts(findings, before, after);
  note_few_runs(findings, matches);
  return findings;
}

}  // namespace bytelane::compare
