#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bytelane/counters.hpp"

namespace bytelane {

// Adds a column for each event to Google Benchmark's output, as a count for one iteration. Make it
// just before the loop over `state`; it reports when it goes out of scope. An event that cannot be
// counted gets no column, and the benchmark's label says so. This header needs none of Google's.
template <typename State>
class BenchmarkCounters {
 public:
  // Throws Error for an unknown event name.
  explicit BenchmarkCounters(State& state,
                             std::string_view events = "page-faults,{cycles,instructions}")
      : state_(&state) {
    try {
      counters_.emplace(events).start();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable) throw;
      state.SetLabel("not measured: " + std::string(events));
    }
  }
  BenchmarkCounters(const BenchmarkCounters&) = delete;
  BenchmarkCounters& operator=(const BenchmarkCounters&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only when memory has run out
  ~BenchmarkCounters() { report(); }

  // These two stand for state.PauseTiming() and ResumeTiming().
  void pause() {
    if (counters_) counters_->stop();
    state_->PauseTiming();
  }
  void resume() {
    state_->ResumeTiming();
    if (counters_) counters_->start();
  }

 private:
  void report() {
    // NOLINTNEXTLINE(readability-redundant-typename): C++17 needs it
    using Column = typename decltype(state_->counters)::mapped_type;
    if (!counters_) return;
    std::string missing;
    for (const Count& count : counters_->read()) {
      if (!count.value || count.partial) {
        missing += (missing.empty() ? "not measured: " : ", ") + count.name;
      } else if (count.scope != CountScope::sockets || state_->thread_index() == 0) {
        // The threads' columns are added up, and each thread saw the same socket-wide count.
        const char* mode = count.mode == CountMode::user && count.name.back() != 'u' ? ":u" : "";
        state_->counters[count.name + mode] = Column(*count.value, Column::kAvgIterations);
      }
    }
    if (!missing.empty()) state_->SetLabel(missing);
  }

  State* state_;
  std::optional<Counters> counters_;
};

}  // namespace bytelane
