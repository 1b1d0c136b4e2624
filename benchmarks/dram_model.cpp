// The DRAM model's requests per CPU second, on the reference simulators' traces.
//   cmake --preset release -DBYTELANE_BENCHMARKS=ON
//   cmake --build --preset release --target dram_model_benchmark
//   build/release/dram_model_benchmark --benchmark_repetitions=5
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "../tests/support/reference_traces.hpp"

namespace {

using bytelane::test::reference_traces;

benchmark::Counter per_cpu_second(double count) {
  return {count, benchmark::Counter::kIsIterationInvariantRate};
}

void run_trace(benchmark::State& state) {
  const auto& trace = reference_traces.at(static_cast<std::size_t>(state.range(0)));
  const auto requests = static_cast<std::uint64_t>(state.range(1));
  state.SetLabel(trace.name);
  bytelane::model::DramResult result;
  while (state.KeepRunning()) result = simulate(trace, {}, requests);
  state.counters["requests"] = per_cpu_second(static_cast<double>(requests));
  state.counters["times_reference"] =
      per_cpu_second(static_cast<double>(requests) / std::max(trace.ramulator.requests_per_second,
                                                              trace.dramsim3.requests_per_second));
  state.counters["peak%"] = 100 * result.utilization();
  state.counters["hit%"] = 100 * result.row_hit_rate();
}

void read_text(benchmark::State& state) {
  constexpr unsigned lines = 100'000;
  std::string text;
  for (unsigned line = 0; line < lines; ++line) {
    text += fmt::format("{:#x} {} {}\n", line * 4160, line % 3 == 2 ? "WRITE" : "READ", line);
  }
  while (state.KeepRunning()) {
    bytelane::model::TraceReader reader([](auto request) { benchmark::DoNotOptimize(request); });
    reader.read(text);
  }
  state.counters["lines"] = per_cpu_second(lines);
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK(run_trace)
    ->ArgsProduct({benchmark::CreateDenseRange(0, reference_traces.size() - 1, 1),
                   {300'000, 3'000'000}})
    ->Unit(benchmark::kMillisecond);
BENCHMARK(read_text)->Unit(benchmark::kMillisecond);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
