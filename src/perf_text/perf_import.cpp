#include "perf_text/perf_import.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "perf_text/perf_rows.hpp"
#include "perf_text/perf_timing.hpp"
#include "sources/core/stat_plan.hpp"

namespace bytelane {
namespace {

using State = PerfCount::State;

Nanoseconds nanoseconds_in(double seconds) { return Nanoseconds(std::llround(seconds * 1e9)); }

// The title of -r ends with " (5 runs)". The errors of several CPUs' lines cannot be added up.
StatedNoise stated_noise(const PerfReader& census, const std::vector<PerfSource>& sources) {
  const std::string_view title = census.subject;
  const auto runs = digits_in_gap("# runs)", "#", title.substr(title.rfind('(') + 1));
  StatedNoise noise{parse_int(runs.value_or("")).value_or(1), census.elapsed_noise};
  for (const PerfSource& source : sources) {
    const PerfCount& count = source.first;
    // perf leaves out an error of zero.
    if (count.place.empty() && count.cgroup.empty())
      noise.event_errors.emplace(count.event, count.noise.value_or(0));
  }
  return noise;
}

class PerfImport : public SavedRun {
 public:
  PerfImport(InputFile file, const PerfForm& form, std::optional<Nanoseconds> length)
      : file_(std::move(file)) {
    PerfReader census(file_, form);
    const std::vector<double> first_ends = take_census(census);
    if (sources_.all.empty()) {
      throw Error(ErrorKind::bad_input, file_.name() + " is from perf stat, but has no counts",
                  "run perf without --metric-only and --null");
    }
    describe_run(census.subject);
    noise = stated_noise(census, sources_.all);
    const auto stated = length ? std::optional(to_seconds(*length)) : std::nullopt;
    timing_ = form.has_intervals ? timing_of_intervals(sources_.all, first_ends, stated)
                                 : timing_of_run(sources_.all, census.elapsed_seconds, stated);
    if (form.has_intervals) origin = Nanoseconds::zero();
    if (!timing_.has_rates) plan.time_base = TimeBase::amounts_only;
    for (const auto& found : {timing_.note, census.passed_over.note()}) {
      if (found) plan.findings.push_back(*found);
    }
    add_perf_event_rows(plan, sources_.all, info.scope);
    add_perf_dram_rows(plan, sources_.all);
    add_known_ratios(plan);
    join_sparse_intervals();

    time_ = nanoseconds_in(timing_.start_seconds);
    totals_.resize(plan.counters.size());
    reader_.emplace(file_, form);
    read_ahead();
  }

  std::optional<Snapshot> next() override {
    const Nanoseconds start = time_;
    if (std::exchange(has_started_, true)) {
      for (std::size_t joined = 0; ahead_ && (joined < joined_intervals_ || time_ == start);
           ++joined)
        add_interval();
      if (time_ == start) return std::nullopt;
    }
    const auto step_ns = static_cast<std::uint64_t>((time_ - start).count());
    for (const PerfSource& source : sources_.all) {
      for (const std::size_t counter : source.counters) {
        if (plan.counters[counter].refused) continue;
        totals_[counter].enabled_ns += step_ns;
        // With -a, perf leaves out the threads that counted nothing.
        if (source.first.is_thread) totals_[counter].running_ns += step_ns;
      }
    }
    return Snapshot{.time = time_, .values = {totals_.begin(), totals_.end()}};
  }

 private:
  struct Share {
    double value = 0;
    double running_fraction = 0;
  };

  // Returns the ends of the first three intervals.
  std::vector<double> take_census(PerfReader& reader) {
    std::vector<double> ends;
    std::optional<double> time;
    while (const auto count = reader.next()) {
      if (std::exchange(time, count->time_seconds) != count->time_seconds) {
        sources_.start_interval();
        if (++intervals_ <= 3) ends.push_back(count->time_seconds.value_or(0));
      }
      PerfSource& source = sources_.all[sources_.index_of(*count)];
      if (count->unit != source.first.unit) throw two_units(*count);
      source.sum += count->value;
      source.was_counted = source.was_counted || count->state == State::counted;
      ++counts_left_;
    }
    return ends;
  }

  void describe_run(const std::string& subject) {
    const PerfCount& first = sources_.all.front().first;
    const bool has_cpus = !first.place.empty() && !first.is_thread;
    info.subject = subject.empty() ? "perf stat" : "perf stat for " + subject;
    bare_subject =
        subject.substr(0, subject.ends_with(" runs)") ? subject.rfind(" (") : subject.size());
    const bool is_wide = subject.starts_with("'system wide'") || has_cpus || !first.cgroup.empty();
    info.scope = is_wide ? Scope::machine : Scope::command;
    is_attached = subject.starts_with("process id") || subject.starts_with("thread id");
    if (subject.starts_with("'CPU(s)")) info.scope = Scope::cpus;
    if (subject.empty() && !is_wide) {
      plan.findings.push_back(perf_note(
          "scope_assumed", "it does not say what was counted; a single command is assumed"));
    }
  }

  // Every snapshot holds every counter, so many nearly empty intervals would take far more memory
  // and time than the file's size suggests.
  void join_sparse_intervals() {
    const double most_values = (32 * static_cast<double>(counts_left_)) + 100'000;
    joined_intervals_ = static_cast<std::size_t>(std::ceil(
        static_cast<double>(intervals_) * static_cast<double>(sources_.all.size()) / most_values));
    if (joined_intervals_ <= 1) return;
    plan.findings.push_back(perf_note(
        "intervals_joined", fmt::format("most of its counts are missing from most intervals, so "
                                        "every {} intervals are shown as one",
                                        joined_intervals_)));
  }

  // Stops where the first pass did, since perf may still be writing the file.
  void read_ahead() {
    ahead_ = counts_left_ > 0 && reader_ ? reader_->next() : std::nullopt;
    if (ahead_) --counts_left_;
  }

  void add_interval() {
    std::vector<std::pair<std::size_t, PerfCount>> counts;
    std::set<std::pair<std::string, std::string>> used_cores;  // by place and kind
    sources_.start_interval();
    for (; ahead_ && (counts.empty() || ahead_->time_seconds == counts[0].second.time_seconds);
         read_ahead()) {
      const std::size_t index = sources_.index_of(*ahead_);
      const std::string& kind = sources_.all[index].kind_of_core;
      if (!kind.empty() && ahead_->state == State::counted) used_cores.emplace(ahead_->place, kind);
      counts.emplace_back(index, std::move(*ahead_));
    }
    const Nanoseconds end = nanoseconds_in(
        counts.front().second.time_seconds.value_or(timing_.length_seconds.value_or(1)));
    if (end <= time_) return;
    const auto step_ns = static_cast<double>((end - std::exchange(time_, end)).count());

    std::map<std::size_t, Share> pools;
    for (const auto& [index, count] : counts) {
      const PerfSource& source = sources_.all[index];
      const Share share = share_of(count);
      const bool was_on_other_cores = !source.kind_of_core.empty() && !used_cores.empty() &&
                                      !used_cores.contains({count.place, source.kind_of_core});
      add(source, was_on_other_cores ? Share{0, 1} : share, step_ns);
      if (!source.pool) continue;
      pools[*source.pool].value += share.value * share.running_fraction;
      pools[*source.pool].running_fraction += share.running_fraction;
    }
    // perf scales each kind of core as if the task had been there throughout.
    for (auto [index, pool] : pools) {
      constexpr double always = 0.999;  // each share is rounded
      if (pool.running_fraction >= always) pool.running_fraction = 1;
      if (pool.running_fraction > 0) pool.value /= pool.running_fraction;
      add(sources_.all[index], pool, step_ns);
    }
  }

  [[nodiscard]] Share share_of(const PerfCount& count) const {
    if (count.state == State::counted) {
      return {count.value, std::max(count.running_fraction.value_or(1), 1e-6)};
    }
    return {0, has_slept(count, info.scope) ? 1.0 : 0.0};
  }

  // Undoes perf's multiplex scaling, so that these counts are scaled by the same code as live ones.
  void add(const PerfSource& source, const Share& share, double step_ns) {
    const double running_ns = share.running_fraction == 0
                                  ? 0
                                  : std::max(1.0, std::round(share.running_fraction * step_ns));
    const double steps = share.value * source.steps_per_unit() * (running_ns / step_ns);
    for (const std::size_t counter : source.counters) {
      RawValue& total = totals_[counter];
      if (plan.counters[counter].refused) continue;
      total.count += static_cast<std::uint64_t>(std::min(std::round(steps), 0x1p62));
      total.running_ns += static_cast<std::uint64_t>(running_ns);
      if (source.first.is_thread) total.running_ns -= static_cast<std::uint64_t>(step_ns);
    }
  }

  InputFile file_;
  std::optional<PerfReader> reader_;
  PerfSources sources_;
  PerfTiming timing_;
  std::size_t intervals_ = 0;
  std::size_t joined_intervals_ = 1;
  std::size_t counts_left_ = 0;
  std::optional<PerfCount> ahead_;
  std::vector<RawValue> totals_;
  Nanoseconds time_{};
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<SavedRun> import_perf_stat(InputFile file, const PerfForm& form,
                                           std::optional<Nanoseconds> length) {
  return std::make_unique<PerfImport>(std::move(file), form, length);
}

}  // namespace bytelane
