#include "compare/ratio_interval.hpp"

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace bytelane::compare {
namespace {

constexpr double endless_freedom = 1e6;

struct Estimate {
  double mean = 0;
  double variance = 0;  // of the mean
  double freedom = endless_freedom;
};

double covariance_of_means(const std::vector<double>& left, const std::vector<double>& right) {
  const double left_mean = mean_of(left);
  const double right_mean = mean_of(right);
  double sum = 0;
  for (std::size_t run = 0; run < left.size(); ++run)
    sum += (left[run] - left_mean) * (right[run] - right_mean);
  const auto runs = static_cast<double>(left.size());
  return sum / (runs - 1) / runs;
}

Estimate estimate_of(const Quantity& quantity) {
  const auto runs = static_cast<double>(quantity.runs.size());
  Estimate estimate{mean_of(quantity.runs)};
  if (runs > 1) {
    estimate.variance = covariance_of_means(quantity.runs, quantity.runs);
    estimate.freedom = runs - 1;
  } else if (quantity.stated_error) {
    estimate.variance = std::pow(quantity.stated_error->standard_error, 2);
    estimate.freedom = quantity.stated_error->freedom.value_or(endless_freedom);
  }
  // A few runs may give one whole number by chance. Rounding alone has this variance.
  if (quantity.unit == "count" && !quantity.is_exact) estimate.variance += 1.0 / 12 / runs;
  return estimate;
}

// One run beside several is taken to vary as one of those does, or more if it is larger.
Estimate with_noise_of(const Quantity& single, const Quantity& several) {
  const Estimate estimate = estimate_of(several);
  const double mean = single.runs.front();
  const double scale = estimate.mean == 0 ? 1 : std::max(1.0, std::abs(mean / estimate.mean));
  return {mean, estimate.variance * static_cast<double>(several.runs.size()) * scale * scale,
          estimate.freedom};
}

// Welch's degrees of freedom.
double pooled_freedom(const Estimate& left, const Estimate& right) {
  const double sum = left.variance + right.variance;
  if (!std::isnormal(sum)) return std::min(left.freedom, right.freedom);
  return std::min(endless_freedom, 1 / ((std::pow(left.variance / sum, 2) / left.freedom) +
                                        (std::pow(right.variance / sum, 2) / right.freedom)));
}

// One run's standard deviation, as a share of the mean; zero where the error was assumed.
double noise_of_one_run(const Quantity& quantity) {
  const double mean = std::abs(mean_of(quantity.runs));
  if (quantity.is_exact || !std::isnormal(mean)) return 0;
  if (quantity.runs.size() > 1) {
    return std::sqrt(covariance_of_means(quantity.runs, quantity.runs) *
                     static_cast<double>(quantity.runs.size())) /
           mean;
  }
  const auto& stated = quantity.stated_error;
  return stated && stated->freedom ? stated->standard_error / mean : 0;
}

// The runs of one batch share the machine's state, so they understate how far the next batch will
// lie from them. A virtual machine's neighbours can keep it slow or fast for a whole batch.
double drift_between_batches(const Quantity& before, const Quantity& after, bool is_virtual) {
  const double noise = std::min(1.0, std::max(noise_of_one_run(before), noise_of_one_run(after)));
  if (!follows_speed(before)) return noise / 2;
  return std::max(noise / 2, std::min(assumed_run_noise, (is_virtual ? 5 : 1) * noise));
}

Estimate with_drift(const Estimate& estimate, double drift, double batch_error) {
  const Estimate shift{0, std::pow(drift * estimate.mean, 2) + std::pow(batch_error, 2)};
  return {estimate.mean, estimate.variance + shift.variance, pooled_freedom(estimate, shift)};
}

// The ratios r for which after - r * before is within t standard errors of zero.
RatioInterval fieller(const Estimate& before, const Estimate& after, double covariance, double t) {
  RatioInterval interval;
  const double difference = after.mean - before.mean;
  const double variance = std::max(0.0, before.variance + after.variance - (2 * covariance));
  if (std::abs(difference) > t * std::sqrt(variance)) interval.direction = difference > 0 ? 1 : -1;
  if (before.mean < 0 || after.mean < 0) return interval;

  const double square = (before.mean * before.mean) - (t * t * before.variance);
  const double middle = (before.mean * after.mean) - (t * t * covariance);
  const double constant = (after.mean * after.mean) - (t * t * after.variance);
  // middle^2 - square * constant, without the terms that would cancel.
  const double spread = (before.mean * before.mean * after.variance) +
                        (after.mean * after.mean * before.variance) -
                        (2 * before.mean * after.mean * covariance);
  const double root =
      t * std::sqrt(std::max(
              0.0,
              spread - (t * t * ((before.variance * after.variance) - (covariance * covariance)))));
  interval.low = constant > 0 && middle + root > 0 ? constant / (middle + root) : 0;
  if (square > 0) interval.high = (middle + root) / square;
  return interval;
}

bool suits_trimming(const Quantity& quantity) {
  constexpr std::size_t least_runs = 10;
  return quantity.runs.size() >= least_runs && !quantity.is_exact &&
         std::ranges::min(quantity.runs) > (quantity.unit == "count" ? 1000 : 0);
}

// Tukey and McLaughlin's interval for the pairs' log ratios without their highest and lowest
// fifths, since one disturbed run would blur all the others. It is widened to take in the ratio of
// the means, so that a few runs that really are slow cannot pass for no change.
RatioInterval trimmed_interval(const Quantity& before, const Quantity& after, double error_rate) {
  std::vector<double> logs(before.runs.size());
  std::ranges::transform(after.runs, before.runs, logs.begin(), [](double above, double below) {
    return std::log(above) - std::log(below);
  });
  std::ranges::sort(logs);
  const auto cut = std::ssize(logs) / 5;
  const std::vector<double> kept(logs.begin() + cut, logs.end() - cut);
  for (double& log : logs) log = std::clamp(log, kept.front(), kept.back());
  const auto pairs = static_cast<double>(logs.size());
  const auto freedom = static_cast<double>(kept.size() - 1);
  const double squares = covariance_of_means(logs, logs) * pairs * (pairs - 1);
  const double rounding = before.unit == "count" ? 1 / mean_of(before.runs) : 0;
  const double margin =
      rounding + (critical_t(freedom, error_rate) * std::sqrt(squares / (freedom * (freedom + 1))));
  const double of_means = mean_of(after.runs) / mean_of(before.runs);
  const double low = std::min(of_means, std::exp(mean_of(kept) - margin));
  const double high = std::max(of_means, std::exp(mean_of(kept) + margin));
  return {low, high, (low > 1 ? 1 : 0) - (high < 1 ? 1 : 0)};
}

RatioInterval paired_interval(const Quantity& before, const Quantity& after, double error_rate) {
  if (suits_trimming(before) && suits_trimming(after))
    return trimmed_interval(before, after, error_rate);
  const Estimate first = estimate_of(before);
  return fieller(first, estimate_of(after), covariance_of_means(before.runs, after.runs),
                 critical_t(first.freedom, error_rate));
}

}  // namespace

double critical_t(double freedom, double error_rate) {
  using namespace boost::math;
  using InDoubles = policies::policy<policies::promote_double<false>>;
  return quantile(complement(students_t_distribution<double, InDoubles>(freedom), error_rate / 2));
}

bool follows_speed(const Quantity& quantity) {
  if (quantity.unit == "count") return contains(quantity.name, "cycles");
  return quantity.unit != "bytes";
}

bool has_known_noise(const Quantity& quantity) {
  return quantity.runs.size() > 1 || quantity.is_exact || quantity.stated_error;
}

std::optional<RatioInterval> ratio_interval(const Quantity& before, const Quantity& after,
                                            const Design& design) {
  if ((!has_known_noise(before) && after.runs.size() < 2) ||
      (!has_known_noise(after) && before.runs.size() < 2)) {
    return std::nullopt;
  }
  if (design.is_paired && before.runs.size() > 1)
    return paired_interval(before, after, design.error_rate);
  const double drift = drift_between_batches(before, after, design.is_on_virtual_machine);
  const Estimate first =
      has_known_noise(before) ? estimate_of(before) : with_noise_of(before, after);
  const Estimate second =
      has_known_noise(after) ? estimate_of(after) : with_noise_of(after, before);
  const Estimate drifting_first = with_drift(first, drift, before.batch_error);
  const Estimate drifting_second = with_drift(second, drift, after.batch_error);
  // Where the noise was borrowed, all that is known of it comes from one side.
  const double freedom = has_known_noise(before) && has_known_noise(after)
                             ? pooled_freedom(drifting_first, drifting_second)
                             : first.freedom;
  return fieller(drifting_first, drifting_second, 0, critical_t(freedom, design.error_rate));
}

std::optional<std::pair<double, double>> mean_interval(const Quantity& quantity,
                                                       double error_rate) {
  if (quantity.runs.empty() || !has_known_noise(quantity)) return std::nullopt;
  const auto [mean, variance, freedom] = estimate_of(quantity);
  const double margin = critical_t(freedom, error_rate) * std::sqrt(variance);
  return std::pair{mean - margin, mean + margin};
}

}  // namespace bytelane::compare
