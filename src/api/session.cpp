#include "bytelane/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "analysis/run_facts.hpp"
#include "api/session_frame.hpp"
#include "base/command_line.hpp"
#include "session/measurement.hpp"
#include "session/replay.hpp"
#include "session/saved_files.hpp"
#include "sources/core/stat_plan.hpp"
#include "sources/dram/dram_plan.hpp"
#include "sources/links/path_request.hpp"
#include "sources/metrics/metric_plan.hpp"
#include "sources/nvlink/gpu/gpu_set.hpp"

namespace bytelane {
namespace {

void check_numbers(const Session::Options& options) {
  const auto check = [](const char* name, std::optional<double> value, double least, double most) {
    const bool is_within = !value || (*value >= least && *value <= most);  // NaN is not
    if (!is_within) throw bad_input("{} is from {:g} to {:g}, not {}", name, least, most, *value);
  };
  check("peak_bytes_per_second", options.peak_bytes_per_second, 1e6, 1e14);
  check("threshold", options.threshold, 0, 1);
  check("interval_seconds", options.interval_seconds, 1e-3, 1e6);
}

Thresholds thresholds_in(const Session::Options& options, const Thresholds& usual) {
  const double high = options.threshold.value_or(usual.high);
  return {high, std::min(usual.low, high)};
}

std::optional<Nanoseconds> interval_in(const Session::Options& options) {
  if (!options.interval_seconds) return std::nullopt;
  return std::chrono::round<Nanoseconds>(std::chrono::duration<double>(*options.interval_seconds));
}

std::vector<int> gpus_in(const Session::Options& options) {
  const std::set<int> sorted(options.gpus.begin(), options.gpus.end());
  return {sorted.begin(), sorted.end()};
}

MetricRequest metrics_in(const Session::Options& options) {
  MetricRequest request;
  for (const std::string& text : options.metrics) request.add(text);
  return request;
}

Plan live_plan(detail::Seam seam, const Machine& machine, const Session::Options& options,
               Scope scope) {
  check_numbers(options);
  std::set<const Source*> chosen;
  for (const std::string& name : options.sources) chosen.insert(&source_named(name));

  Request whole{
      .kernel = seam.kernel, .wants_every_source = true, .thresholds = thresholds_in(options, {})};
  whole.interval = interval_in(options).value_or(whole.interval);
  whole.of<CoreRequest>().target = {scope};
  if (!options.events.empty()) whole.of<CoreRequest>().groups = parse_events(options.events);
  whole.of<DramRequest>().stated_peak = options.peak_bytes_per_second;
  whole.of<GpuRequest>().gpus = gpus_in(options);
  if (seam.nvml_library != nullptr) whole.of<GpuRequest>().library = seam.nvml_library;
  whole.of<PathRequest>() = {.library = whole.of<GpuRequest>().library, .gpus = gpus_in(options)};
  MetricRequest metrics = metrics_in(options);
  metrics.source_options = static_cast<const Parts&>(whole);
  whole.of<MetricRequest>() = metrics;

  Plan plan = chosen.empty() ? plan_of(machine, whole) : Plan{.thresholds = whole.thresholds};
  plan.label = options.label;
  plan.bottleneck_in = BottleneckIn::summary;
  if (chosen.empty()) return plan;

  // A source that is not chosen is asked only for the events and metrics that the options name.
  Request named{.kernel = whole.kernel, .thresholds = whole.thresholds, .interval = whole.interval};
  named.of<CoreRequest>() = whole.of<CoreRequest>();
  named.of<CoreRequest>().with_levels = false;
  named.of<MetricRequest>() = metrics;
  for (const Source* source : sources())
    source->plan(plan, machine, chosen.contains(source) ? whole : named);
  return plan;
}

CounterSet open_for(detail::Seam seam, const Session::Options& options, RunInfo& info) {
  const Machine machine(*seam.kernel);
  info = options.whole_machine
             ? run_info(machine, "The whole machine", Scope::machine)
             : run_info(machine, fmt::format("Process {}", getpid()), Scope::command);
  Plan plan = live_plan(seam, machine, options, info.scope);
  if (std::ranges::count(plan.counters, Subject::threads, &Counter::subject) == 0)
    return {*seam.kernel, machine, std::move(plan)};
  return attach_to_processes(*seam.kernel, machine, plan, {getpid()});
}

// A write to a closed pipe or past the limit on file sizes raises a signal that would end the
// caller's program. Handlers are the caller's, so it is held back on this thread and dropped.
void without_write_signals(const std::function<bool()>& writes_all) {
  sigset_t held;
  sigset_t old_mask;
  sigemptyset(&held);
  sigaddset(&held, SIGPIPE);
  sigaddset(&held, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &held, &old_mask);
  const auto restore = [&](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restored(&old_mask, restore);
  const timespec no_wait{};
  if (!writes_all()) sigtimedwait(&held, nullptr, &no_wait);
}

std::unique_ptr<SavedRun> open_for_replay(const std::vector<std::string>& paths,
                                          const Session::Options& options) {
  check_numbers(options);
  if (!options.sources.empty() || !options.events.empty() || options.whole_machine ||
      !options.recording.empty() || !options.label.empty()) {
    throw bad_input(
        "sources, events, whole_machine, recording and label cannot be set for a replay");
  }
  auto run = open_saved_run(paths, {.interval = interval_in(options), .gpus = gpus_in(options)});
  run->info.subject = title_without_values(run->info.subject);
  run->plan.thresholds = thresholds_in(options, run->plan.thresholds);
  run->plan.bottleneck_in = BottleneckIn::summary;
  if (options.peak_bytes_per_second)
    dram_of(run->plan).limits.stated_peak = options.peak_bytes_per_second;
  add_metrics_to_saved(run->plan, metrics_in(options));
  return run;
}

}  // namespace

struct Session::State {
  State(detail::Seam seam, const Options& options) : counters(open_for(seam, options, info)) {
    counters.start();
    if (!counters.counts_anything()) {
      throw unavailable(
          counters.first_refusal().value_or(Reason{"this machine has none of these sources"}));
    }
    timeline = std::make_unique<Timeline>(counters.plan());
    if (!options.recording.empty()) begin_recording(options);
    add_snapshot();
    if (has_lost_snapshots) finish();
  }

  void begin_recording(const Options& options) {
    std::error_code unknown;
    if (!options.replace_recording && std::filesystem::exists(options.recording, unknown)) {
      throw Error(ErrorKind::bad_input, options.recording + " exists",
                  "replace_recording replaces it");
    }
    recorder = std::make_unique<RecordingWriter>(options.recording, options.replace_recording);
  }

  std::optional<bytelane::Frame> add_snapshot() {
    Snapshot snapshot = counters.snapshot();
    if (recorder && !has_lost_snapshots) {
      without_write_signals([&] {
        if (!timeline->origin) recorder->begin(counters.plan(), info);
        has_lost_snapshots = !recorder->add(snapshot);
        return !has_lost_snapshots;
      });
    }
    return timeline->add(std::move(snapshot));
  }

  void finish() {
    is_finished = true;
    const auto last = std::move(recorder);
    std::exception_ptr loss;
    without_write_signals([&] {
      try {
        if (last) last->finish({});
      } catch (const Error&) {
        loss = std::current_exception();
      }
      return !loss;
    });
    if (loss) std::rethrow_exception(loss);
  }

  [[nodiscard]] Frame published(bytelane::Frame frame) const {
    if (frame.is_summary) frame.of<RunFacts>().info = info;
    return Frame({std::move(frame), counters.plan(), info});
  }

  static State& usable(State* state) {
    if (state == nullptr) throw bad_input("the session was moved from");
    if (state->maker == getpid()) return *state;
    throw Error(ErrorKind::bad_input,
                "the session belongs to the process that this was forked from",
                "make another one in the child");
  }

  RunInfo info;
  CounterSet counters;
  std::unique_ptr<Timeline> timeline;
  std::unique_ptr<RecordingWriter> recorder;
  pid_t maker = getpid();
  bool has_lost_snapshots = false;
  bool is_finished = false;
};

// A forked child has none of the GPUs' threads to wait for, and must leave the parent's recording
// and helper programs alone.
void Session::End::operator()(State* state) const noexcept {
  if (state->maker != getpid()) return;
  const std::unique_ptr<State> owned(state);
  try {
    state->finish();
  } catch (const std::exception&) {
    return;  // only finish() can tell
  }
}

Session::Session() : Session(Options{}) {}
Session::Session(const Options& options) : Session(linux_kernel(), options) {}
Session::Session(detail::Seam seam, const Options& options) : state_(new State(seam, options)) {}

Session::Frame Session::step() {
  State& state = State::usable(state_.get());
  auto frame = state.is_finished ? std::nullopt : state.add_snapshot();
  if (!frame) throw bad_input("the session is finished");
  return state.published(std::move(*frame));
}

Session::Frame Session::summary() const {
  const State& state = State::usable(state_.get());
  if (!state.timeline->total()) throw bad_input("call step() before summary()");
  return state.published(state.timeline->summary());
}

void Session::finish() { State::usable(state_.get()).finish(); }

struct Session::Replay::State {
  explicit State(std::unique_ptr<SavedRun> opened) : run(std::move(opened)), frames(*run) {}

  std::unique_ptr<SavedRun> run;
  bytelane::Replay frames;
};

Session::Replay::Replay(const std::string& path, const Options& options,
                        std::vector<std::string> more_paths) {
  more_paths.insert(more_paths.begin(), path);
  state_ = std::make_unique<State>(open_for_replay(more_paths, options));
}

Session::Replay::Replay(Replay&& other) noexcept = default;
Session::Replay& Session::Replay::operator=(Replay&& other) noexcept = default;
Session::Replay::~Replay() = default;

std::optional<Session::Frame> Session::Replay::next() {
  auto frame = state_->frames.next();
  if (!frame) return std::nullopt;
  return Frame({std::move(*frame), state_->run->plan, state_->run->info});
}

Session::Frame Session::Replay::summary() {
  while (state_->frames.next()) {
  }
  return Frame({state_->frames.summary(), state_->run->plan, state_->run->info});
}

}  // namespace bytelane
