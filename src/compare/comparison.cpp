#include "compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/sorting.hpp"
#include "base/units.hpp"
#include "compare/caveats.hpp"
#include "compare/matching.hpp"
#include "compare/ratio_interval.hpp"

namespace bytelane::compare {
namespace {

std::optional<double> if_finite(std::optional<double> value) {
  return value && std::isfinite(*value) ? value : std::nullopt;
}

bool lengths_differ(const Result& before, const Result& after, double least_share = 0.005) {
  if (before.seconds.empty() || after.seconds.empty()) return false;
  const auto [shortest, longest] = std::minmax({mean_of(before.seconds), mean_of(after.seconds)});
  return longest > (1 + least_share) * shortest;
}

// True if any amount has become a rate.
bool allow_for_length(std::vector<Match>& matches, const Result& before, const Result& after) {
  const auto is_chosen = [&](Growth growth) {
    return grew_for_a_chosen_time(before, growth) || grew_for_a_chosen_time(after, growth);
  };
  const bool are_timed = !before.seconds.empty() && !after.seconds.empty();
  std::erase_if(matches, [&](const Match& match) {
    const Growth growth = match.before.growth;
    return is_chosen(growth) &&
           (growth == Growth::run_length || (growth == Growth::with_time_twin && are_timed));
  });
  if (!lengths_differ(before, after)) return false;
  bool has_rates = false;
  for (Match& match : matches) {
    if (!is_chosen(match.before.growth)) continue;
    match.before = per_second(std::move(match.before), before);
    match.after = per_second(std::move(match.after), after);
    has_rates = true;
  }
  return has_rates;
}

std::string why_missing(const Match& match) {
  if (match.before.missing == match.after.missing) return match.before.missing;
  return match.before.runs.empty() ? "before: " + match.before.missing
                                   : "after: " + match.after.missing;
}

// For an object of `where` that one side does not list: its wait there is at most `at_most`.
void judge_by_bound(Change& change, const Match& match, double error_rate) {
  const bool has_gone = match.after.runs.empty();
  change.at_most = (has_gone ? match.after : match.before).at_most;
  const auto known = mean_interval(has_gone ? match.before : match.after, error_rate);
  if (!change.at_most || !known) return;
  change.is_comparable = true;
  change.verdict = Verdict::unclear;
  const double bound = (1 + assumed_run_noise) * *change.at_most;
  if (known->first <= std::max(bound, 0.0)) return;
  change.verdict = has_gone ? Verdict::lower : Verdict::higher;
  if (has_gone) change.high = bound / known->first;
  change.low = has_gone ? 0 : if_finite(known->first / bound);
}

void judge_values(Change& change, const Match& match, const Design& design) {
  const double before = mean_of(match.before.runs);
  const double after = mean_of(match.after.runs);
  change.is_comparable = true;
  change.verdict = Verdict::unclear;
  if (before > 0 && after >= 0) change.ratio = if_finite(after / before);
  const auto interval = ratio_interval(match.before, match.after, design);
  if (!interval) {
    change.reason = "one run does not show its noise";
  } else if (before == 0 && after == 0) {
    change.verdict = Verdict::same;
  } else {
    change.low = if_finite(interval->low);
    change.high = if_finite(interval->high);
    if (interval->direction != 0)
      change.verdict = interval->direction > 0 ? Verdict::higher : Verdict::lower;
    if (change.low >= 1 - same_within && change.high && *change.high <= 1 + same_within)
      change.verdict = Verdict::same;
  }
}

Change change_of(const Match& match, const Design& design, const std::string& obstacle) {
  const Quantity& shown = match.after.runs.empty() ? match.before : match.after;
  Change change{.place = shown.place,
                .name = shown.name,
                .unit = shown.unit,
                .method = shown.basis.method,
                .before = if_finite(value_of(match.before)),
                .after = if_finite(value_of(match.after)),
                .is_higher_better = shown.is_higher_better,
                .is_sum_of_objects = shown.is_sum_of_objects,
                .has_gap = match.before.has_gap || match.after.has_gap};
  if (!change.before || !change.after) {
    change.reason = why_missing(match);
    if (obstacle.empty() && (change.before || change.after))
      judge_by_bound(change, match, design.error_rate);
  } else if (const auto difference = difference_between(match.before, match.after);
             !difference.empty() || !obstacle.empty()) {
    change.verdict = Verdict::unclear;
    change.reason = "not compared: " + (obstacle.empty() ? difference : obstacle);
    change.method.clear();
  } else {
    judge_values(change, match, design);
  }
  return change;
}

// On a log scale, so halving equals doubling. A change to or from zero is sized by its interval.
double size_of(const Change& change) {
  auto ratio = change.ratio;
  if (ratio.value_or(0) == 0) ratio = change.verdict == Verdict::lower ? change.high : change.low;
  if (ratio.value_or(0) > 0) return std::abs(std::log(ratio.value_or(1)));
  return change.is_real() ? std::numeric_limits<double>::infinity() : 0;
}

void put_in_order(std::vector<Change>& changes) {
  sort_stably(changes, std::less{}, [](const Change& change) {
    const bool is_on_one_side = change.before.has_value() != change.after.has_value();
    double size = change.verdict == Verdict::same ? 0 : size_of(change);
    if (change.verdict == Verdict::missing && is_on_one_side) size = 1;
    return std::tuple{std::max(change.verdict, Verdict::lower), change.is_sum_of_objects, -size};
  });
}

std::vector<Finding> findings_only_in(const Result& result, const Result& other) {
  std::set<std::string> seen;
  for (const KeyedFinding& finding : other.findings) seen.insert(finding.key);
  std::vector<Finding> own;
  for (const auto& [key, finding] : result.findings) {
    // The rows say what is missing.
    const bool is_on_gaps = finding.code == "not_measured" || finding.code == "try_pressure";
    if (!is_on_gaps && seen.insert(key).second) own.push_back(finding);
  }
  return own;
}

// A command that failed, or that left its work to others, would pass for a fast one.
std::string why_unfit_for_gates(const Result& before, const Result& after) {
  for (const Result* result : {&before, &after}) {
    if (result->exit_status != 0) {
      return fmt::format("the command of {} exited with status {}", result->name,
                         result->exit_status);
    }
    if (result->is_whole_command && has_finding(*result, "work_outlived_count")) {
      return fmt::format("the command of {} left processes running, whose work is not counted",
                         result->name);
    }
  }
  return {};
}

void note_drift(Comparison& comparison, const std::vector<Match>& matches) {
  const bool is_blurred = std::ranges::any_of(comparison.changes, [](const Change& change) {
    return change.verdict == Verdict::unclear && change.low && change.unit == "seconds";
  });
  if (!is_blurred || std::ranges::none_of(
                         matches, [](const Match& match) { return match.before.runs.size() > 1; }))
    return;
  comparison.findings.push_back(
      {"saved_apart", Severity::note, "the times",
       "their intervals are widened, since the machine's speed may have drifted between the two "
       "batches of runs",
       "diff --run alternates the two commands, and detects far smaller changes"});
}

std::string words_for(const std::string& mode) {
  if (mode == "user") return "user space only";
  return mode == "kernel" ? "kernel only" : "user space and kernel";
}

}  // namespace

std::string difference_between(const Quantity& left, const Quantity& right) {
  const auto pair = [](const std::string& first, const std::string& second) {
    return first == second ? "" : fmt::format("{} against {}", first, second);
  };
  const Basis& one = left.basis;
  const Basis& other = right.basis;
  for (const std::string& difference :
       {pair(one.method, other.method), pair(one.model, other.model), pair(left.unit, right.unit),
        pair(words_for(one.mode), words_for(other.mode)),
        pair("the scope " + one.scope, "the scope " + other.scope)}) {
    if (!difference.empty()) return difference;
  }
  return {};
}

Comparison compare_results(Result before, Result after, const Design& design) {
  std::vector<Match> matches = take_matches(before, after);
  const bool has_rates = allow_for_length(matches, before, after);
  if (std::ranges::none_of(matches, &Match::is_on_both_sides)) {
    throw Error(ErrorKind::bad_input,
                fmt::format("{} and {} have no figure in common", before.name, after.name),
                "compare two results of one bytelane command, with the same events");
  }
  // A run that crashed must not pass for a fast one.
  const std::string obstacle =
      before.exit_status == after.exit_status
          ? ""
          : fmt::format("exit status {} against {}", before.exit_status, after.exit_status);
  // Bonferroni's rule: each row that can err has its share of the error rate.
  const auto uncertain_rows = std::ranges::count_if(matches, [](const Match& match) {
    const auto is_known = [](const Quantity& side) { return !side.runs.empty() || side.at_most; };
    return is_known(match.before) && is_known(match.after);
  });
  const Design for_one_row{design.is_paired,
                           design.error_rate / std::max(1.0, static_cast<double>(uncertain_rows)),
                           before.machine.is_virtual || after.machine.is_virtual};

  Comparison comparison{.before = Side{before.name, before.subject, before.runs},
                        .after = Side{after.name, after.subject, after.runs},
                        .is_paired = design.is_paired,
                        .why_no_gate_can_pass = why_unfit_for_gates(before, after),
                        .came = findings_only_in(after, before),
                        .went = findings_only_in(before, after),
                        .findings = caveats(before, after, matches, design.is_paired)};
  for (const Match& match : matches)
    comparison.changes.push_back(change_of(match, for_one_row, obstacle));
  put_in_order(comparison.changes);
  if (!design.is_paired) note_drift(comparison, matches);
  if (!has_rates && (before.is_guessed || after.is_guessed) && lengths_differ(before, after, 0.1)) {
    comparison.findings.push_back(
        {"lengths_differ", Severity::warning, "the lengths",
         fmt::format("{} against {}. The counts are taken to be a whole "
                     "command's, and are not compared per second",
                     format_seconds(mean_of(before.seconds)),
                     format_seconds(mean_of(after.seconds))),
         "if they are from -p or --duration, count for the same length of time on both sides"});
  }
  if (has_rates) {
    comparison.findings.push_back({"lengths_differ", Severity::note, "the lengths",
                                   fmt::format("{} against {}, so amounts are compared per second",
                                               format_seconds(mean_of(before.seconds)),
                                               format_seconds(mean_of(after.seconds)))});
  }
  return comparison;
}

}  // namespace bytelane::compare
