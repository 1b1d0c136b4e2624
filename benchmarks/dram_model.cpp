// The DRAM model's requests per CPU second, on the reference simulators' traces.
//   cmake --preset release -DBYTELANE_BENCHMARKS=ON
//   cmake --build --preset release --target dram_model_benchmark
//   build/release/dram_model_benchmark --benchmark_repetitions=5
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "../tests/support/reference_traces.hpp"

namespace {

using bytelane::test::ReferenceTrace;

benchmark::Counter per_cpu_second(double count) {
  return {count, benchmark::Counter::kIsIterationInvariantRate};
}

void run_trace(benchmark::State& state, const ReferenceTrace& trace) {
  const auto requests = static_cast<std::uint64_t>(state.range(0));
  bytelane::model::DramResult result;
  while (state.KeepRunning()) result = simulate(trace, {}, requests);
  state.counters["requests"] = per_cpu_second(static_cast<double>(requests));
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

}  // namespace

int main(int argc, char** argv) {
  for (const ReferenceTrace& trace : bytelane::test::reference_traces) {
    benchmark::RegisterBenchmark(trace.name, run_trace, trace)
        ->Arg(300'000)
        ->Arg(3'000'000)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark("read_text", read_text)->Unit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
