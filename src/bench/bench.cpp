#include "bench/bench.hpp"

#include <algorithm>
#include <bit>
#include <csignal>

#include "base/statistics.hpp"
#include "base/units.hpp"
#include "collect/counter_set.hpp"
#include "sources/dram/dram_plan.hpp"
#include "sources/dram/dram_rows.hpp"
#include "system/memory.hpp"
#include "system/signal_scope.hpp"
#include "system/topology.hpp"

namespace bytelane {
namespace {

constexpr std::size_t least_samples = 3;

constexpr std::uint64_t uncached_cache_multiple = 4;  // STREAM's rule

std::optional<double> dram_bytes(const Plan& plan, const Window& window) {
  return dram_of(plan).source.in_bytes ? dram_rows(plan, window).front().total.whole()
                                       : std::nullopt;
}

}  // namespace

std::string disturbance_in(const Conditions& conditions) {
  constexpr double one_tick_seconds = 0.01;  // steal is counted in these, so one proves nothing
  std::vector<std::string> signs;
  if (conditions.cpu_share < 0.9) {
    signs.push_back(fmt::format("a thread had its CPU only {} of the time",
                                format_percent(conditions.cpu_share)));
  }
  if (conditions.stolen_seconds > (0.05 * conditions.seconds) + one_tick_seconds) {
    signs.push_back(fmt::format("the hypervisor took {} of the time",
                                format_percent(conditions.stolen_seconds / conditions.seconds)));
  }
  if (conditions.spread > 0.1) {
    signs.push_back(
        fmt::format("the samples spread by {}", format_percent(conditions.spread.value_or(0))));
  }
  return fmt::format("{}", fmt::join(signs, ", "));
}

Bench::Bench(Kernel& kernel, const Machine& machine, const std::vector<int>& cpus, Effort effort,
             Progress progress)
    : kernel_(&kernel),
      machine_(&machine),
      cpus_(cores_first(machine, cpus)),
      effort_(effort),
      progress_(std::move(progress)),
      dram_plan_(plan_controllers(machine)) {}

std::vector<int> Bench::cpus(std::optional<int> count) const {
  if (!count) return cpus_;
  if (*count > std::ssize(cpus_)) {
    throw bad_input("{} threads need a CPU each, but this process may use only {}", *count,
                    cpus_.size());
  }
  return {cpus_.begin(), cpus_.begin() + *count};
}

bool Bench::is_stopped() {
  if (!stop_signal_) {
    const auto signal = kernel_->wait_until(kernel_->now());
    if (signal && signal->number != SIGCHLD) stop_signal_ = signal->number;
  }
  const bool stopped = stop_signal_ || (deadline_seconds_ && clock_seconds() > *deadline_seconds_);
  cut_short_ = cut_short_ || stopped;
  return stopped;
}

StopCheck Bench::stop_check() const {
  return [stopped = stop_signal_.has_value(), deadline = deadline_seconds_] {
    return stopped || SignalScope::stop_is_pending() || (deadline && clock_seconds() > *deadline);
  };
}

bool Bench::begin(const std::string& step) {
  if (is_stopped()) return false;
  step_ = step;
  progress_(step);
  return true;
}

std::uint64_t Bench::working_set_bytes(const std::vector<int>& cpus,
                                       std::optional<std::uint64_t> wanted) const {
  if (wanted) {
    require_memory(*machine_, *wanted, "--size");
    return *wanted;
  }
  const std::uint64_t beyond_caches = effort_.cache_multiple * total_cache_bytes(*machine_, cpus);
  const std::uint64_t bytes = std::max(effort_.least_default_bytes, beyond_caches);
  const std::uint64_t unit = std::bit_floor(bytes) / 8;  // for a round figure
  return std::min((bytes + unit - 1) / unit * unit, usable_memory_bytes(*machine_) / 2);
}

std::optional<Finding> Bench::cache_warning(const std::vector<int>& cpus,
                                            std::uint64_t bytes) const {
  // Some Arm kernels name no cache sizes.
  constexpr std::uint64_t assumed_cache_bytes = 16U << 20U;
  const std::uint64_t known_bytes = total_cache_bytes(*machine_, cpus);
  const std::uint64_t cache_bytes = known_bytes == 0 ? assumed_cache_bytes : known_bytes;
  const std::uint64_t uncached_bytes = uncached_cache_multiple * cache_bytes;
  if (bytes >= uncached_bytes) return std::nullopt;
  return Finding{
      .code = "fits_in_cache",
      .severity = Severity::warning,
      .where = format_size(bytes) + " on " + format_quantity(cpus.size(), "thread"),
      .evidence = fmt::format("{} fits in the {} of cache{}, so this does not measure DRAM",
                              bytes <= cache_bytes ? "it" : "much of it", format_size(cache_bytes),
                              known_bytes == 0 ? " that is assumed" : ""),
      .advice = fmt::format("DRAM needs a size of at least {}{}", format_size(uncached_bytes),
                            2 * uncached_bytes > usable_memory_bytes(*machine_)
                                ? ", and too little memory is free for that"
                                : "")};
}

bool Bench::warn_if_cached(Experiment& experiment, const std::vector<int>& cpus,
                           std::uint64_t bytes) const {
  const auto warning = cache_warning(cpus, bytes);
  if (warning) experiment.findings.push_back(*warning);
  return warning.has_value();
}

std::size_t Bench::calibrate(const std::function<Timing(std::size_t)>& run) const {
  for (std::size_t repeats = 1;; repeats *= 8) {
    const double seconds = run(repeats).seconds;
    if (seconds >= effort_.sample_seconds / 4) {
      return 1 + static_cast<std::size_t>(static_cast<double>(repeats) * effort_.sample_seconds /
                                          seconds);
    }
  }
}

std::optional<Figure> Bench::measure(const std::vector<int>& cpus,
                                     const std::function<Sample()>& sample) {
  // Retry, since a disturbance may pass. Keep the last attempt: the best one would be biased.
  std::optional<Figure> figure;
  for (int attempt = 0; attempt < effort_.attempts && (!figure || !figure->disturbance.empty());
       ++attempt) {
    auto next = take_samples(cpus, sample);
    if (!next) break;
    figure = std::move(next);
  }
  if (figure) note_disturbance(figure->disturbance);
  return figure;
}

std::optional<Figure> Bench::take_samples(const std::vector<int>& cpus,
                                          const std::function<Sample()>& sample) {
  // Open only now: held longer, they would crowd the self-test off its counters in a survey.
  CounterSet dram_counters(*kernel_, *machine_, dram_plan_);
  dram_counters.start();
  const double stolen_before = stolen_seconds(*machine_, cpus);
  const Snapshot before = dram_counters.snapshot();
  std::vector<double> values;
  double seconds = 0;
  double seconds_on_cpu = 0;
  while (std::ssize(values) < effort_.samples && !is_stopped()) {
    const auto [value, timing] = sample();
    values.push_back(value);
    seconds += timing.seconds;
    seconds_on_cpu += timing.seconds * timing.cpu_share;
  }
  if (values.size() < least_samples) return std::nullopt;

  const Plan& plan = dram_counters.plan();
  const auto counted_bytes =
      dram_bytes(plan, window_between(plan, before, dram_counters.snapshot()));
  Figure figure{.median = median(values), .spread = spread(values)};
  if (counted_bytes) figure.counted_bytes_per_second = *counted_bytes / seconds;
  figure.disturbance =
      disturbance_in({.seconds = seconds,
                      .cpu_share = seconds_on_cpu / seconds,
                      .stolen_seconds = (stolen_seconds(*machine_, cpus) - stolen_before) /
                                        static_cast<double>(cpus.size()),
                      .spread = figure.spread});

  return figure;
}

std::optional<Figure> Bench::nanoseconds_per_step(int cpu, std::size_t steps,
                                                  const std::function<void(std::size_t)>& work) {
  const auto run = [&](std::size_t repeats) {
    return run_on_cpus({cpu}, [&](std::size_t) { work(repeats); });
  };
  const std::size_t repeats = calibrate(run);
  return measure({cpu}, [&] {
    const Timing timing = run(repeats);
    return Sample{timing.seconds * 1e9 / static_cast<double>(repeats) / static_cast<double>(steps),
                  timing};
  });
}

void Bench::note_disturbance(const std::string& disturbance) {
  if (disturbance.empty()) return;
  if (disturbed_steps_.empty()) first_disturbance_ = disturbance;
  disturbed_steps_.push_back(step_);
}

void Bench::conclude(Experiment& experiment) {
  experiment.machine = facts_of(machine());
  if (!disturbed_steps_.empty()) {
    experiment.findings.push_back(
        {.code = "disturbed",
         .severity = Severity::warning,
         .where = name_some(disturbed_steps_),
         .evidence =
             fmt::format("disturbed{}: {}", disturbed_steps_.size() > 1 ? "; in the first" : "",
                         first_disturbance_),
         .advice = disturbance_advice});
    disturbed_steps_.clear();
  }
  experiment.interrupted = std::exchange(cut_short_, false);
  if (experiment.interrupted) {
    experiment.findings.push_back(
        {.code = "interrupted",
         .where = step_,
         .evidence = stop_signal_ ? "interrupted here; the rest was not measured"
                                  : "out of time here; the rest was not measured",
         .advice = stop_signal_ ? "" : "run 'bytelane bench', which has no time limit"});
  }
}

}  // namespace bytelane
