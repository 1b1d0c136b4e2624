#include "compare/result.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/errors.hpp"

namespace bytelane::compare {
namespace {

void check_is_same_thing(const std::string& first, const std::string& next) {
  if (first == next) return;
  throw Error(ErrorKind::bad_input,
              fmt::format("its results are not runs of the same thing: {}, and then {}",
                          first.empty() ? "unnamed" : first, next.empty() ? "unnamed" : next),
              "keep each in a file of its own");
}

std::optional<double> largest_value(const Quantity& quantity) {
  return quantity.runs.empty() ? quantity.at_most : std::ranges::max(quantity.runs);
}

// `bound` is the most that it can have been in the runs that lack it.
void mark_gap(Quantity& quantity, std::optional<double> bound) {
  // An object keeps its size in the runs that did not wait for it.
  if (quantity.object && quantity.growth == Growth::none && quantity.unit == "bytes") return;
  quantity.has_gap = quantity.has_gap || !quantity.runs.empty() || bound;
  const auto largest = largest_value(quantity);
  quantity.at_most = largest && bound ? std::max(largest, bound) : std::nullopt;
  if (quantity.missing.empty()) quantity.missing = "some of the runs do not have it";
  quantity.runs.clear();
}

void append_values(Quantity& all, const Quantity& next) {
  if (all.runs.empty() || next.runs.empty()) {
    mark_gap(all, largest_value(next));
    return;
  }
  check_is_same_thing(all.conditions, next.conditions);
  check_is_same_thing(all.basis.model, next.basis.model);
  if (all.basis != next.basis || all.unit != next.unit) {
    all.missing = "the runs measured it in different ways";
    mark_gap(all, std::nullopt);
    return;
  }
  all.runs.insert(all.runs.end(), next.runs.begin(), next.runs.end());
  all.is_exact = all.is_exact && next.is_exact;
  all.stated_error.reset();  // the runs now show their own noise
}

std::optional<double> bound_in(const Result& result, const Quantity& absent) {
  return absent.object && absent.growth != Growth::none ? result.unlisted_wait : std::nullopt;
}

void append_quantities(Result& all, Result& next) {
  std::map<std::string, Quantity*> unmatched;
  for (Quantity& quantity : next.quantities) unmatched.emplace(quantity.key, &quantity);
  for (Quantity& quantity : all.quantities) {
    if (const auto partner = unmatched.extract(quantity.key)) {
      append_values(quantity, *partner.mapped());
    } else {
      mark_gap(quantity, bound_in(next, quantity));
    }
  }
  for (Quantity& quantity : next.quantities) {
    if (unmatched.erase(quantity.key) == 0) continue;
    mark_gap(quantity, bound_in(all, quantity));
    all.quantities.push_back(std::move(quantity));
  }
}

}  // namespace

bool has_finding(const Result& result, std::string_view code) {
  return std::ranges::any_of(result.findings,
                             [&](const KeyedFinding& one) { return one.finding.code == code; });
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> value_of(const Quantity& quantity) {
  return quantity.runs.empty() ? std::nullopt : std::optional(mean_of(quantity.runs));
}

void append_runs(Result& all, Result next) {
  check_is_same_thing(all.subject, next.subject);
  check_is_same_thing(all.machine.cpu, next.machine.cpu);
  append_quantities(all, next);
  all.runs += next.runs;
  if (next.exit_status != 0) all.exit_status = next.exit_status;
  if (next.seconds.empty()) all.seconds.clear();
  if (!all.seconds.empty())
    all.seconds.insert(all.seconds.end(), next.seconds.begin(), next.seconds.end());
  all.is_whole_command = all.is_whole_command && next.is_whole_command;
  all.is_undecided = all.is_undecided && next.is_undecided;
  all.is_idle_command = all.is_idle_command && next.is_idle_command;
  all.unlisted_wait = all.unlisted_wait && next.unlisted_wait
                          ? std::max(all.unlisted_wait, next.unlisted_wait)
                          : std::nullopt;
  std::ranges::move(next.findings, std::back_inserter(all.findings));
}

bool grew_for_a_chosen_time(const Result& result, Growth growth) {
  if (growth == Growth::none) return false;
  const bool is_machines = growth == Growth::with_time || growth == Growth::with_time_twin;
  return !result.is_whole_command || (is_machines && result.is_idle_command);
}

Quantity per_second(Quantity amount, const Result& result) {
  amount.unit += "/s";
  amount.growth = Growth::none;
  if (result.seconds.empty() ||
      (!amount.runs.empty() && amount.runs.size() != result.seconds.size())) {
    amount.missing = "the length of the run is unknown";
    mark_gap(amount, std::nullopt);
    return amount;
  }
  for (std::size_t run = 0; run < amount.runs.size(); ++run)
    amount.runs[run] /= result.seconds[run];
  if (amount.at_most) *amount.at_most /= std::ranges::min(result.seconds);
  if (amount.stated_error) amount.stated_error->standard_error /= mean_of(result.seconds);
  return amount;
}

}  // namespace bytelane::compare
