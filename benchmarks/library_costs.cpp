// The library's reads beside the bare instruction or system call, as ratios from one run.
//   cmake --preset release -DBYTELANE_BENCHMARKS=ON && cmake --build --preset release
//   build/release/library_costs
#include <benchmark/benchmark.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <vector>

#include "base/statistics.hpp"
#include "bytelane/cycles.hpp"
#include "bytelane/regions.hpp"
#include "system/kernel.hpp"

namespace {

using namespace bytelane;

template <typename Work>
[[gnu::noinline]] double nanoseconds_each(Work& work) {
  constexpr int turns = 2000;
  const auto start = std::chrono::steady_clock::now();
  for (int turn = 0; turn < turns; ++turn) work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         turns;
}

// The two take turns, so that a change in the machine's speed reaches both.
template <typename Ours, typename Bare>
void compare(benchmark::State& state, Ours ours, Bare bare) {
  std::vector<double> our_times;
  std::vector<double> bare_times;
  std::vector<double> ratios;
  while (state.KeepRunning()) {
    our_times.push_back(nanoseconds_each(ours));
    bare_times.push_back(nanoseconds_each(bare));
    ratios.push_back(our_times.back() / bare_times.back());
  }
  state.counters["ours_ns"] = median(our_times);
  state.counters["bare_ns"] = median(bare_times);
  state.counters["ratio"] = median(ratios);
}

// A start and a stop, with their checks, beside two of `bare`.
template <typename Bare>
void compare_timer(benchmark::State& state, Bare bare) {
  const CycleCounter counter(CycleMode::timer);
  state.SetLabel(name_of(counter.source()));
  compare(
      state, [&] { benchmark::DoNotOptimize(counter.stop(counter.start()).count.value_or(0)); },
      [&] {
        const std::uint64_t start = bare();
        benchmark::DoNotOptimize(bare() - start);
      });
}

#ifdef __x86_64__
void cycles_beside_rdtscp(benchmark::State& state) {
  unsigned cpu = 0;
  compare_timer(state, [&] { return __builtin_ia32_rdtscp(&cpu); });
}
BENCHMARK(cycles_beside_rdtscp);  // NOLINT(bugprone-throwing-static-initialization)

// This one does not wait for the measured code to finish, and does not name its CPU.
void cycles_beside_rdtsc(benchmark::State& state) {
  compare_timer(state, [] { return __builtin_ia32_rdtsc(); });
}
BENCHMARK(cycles_beside_rdtsc);  // NOLINT(bugprone-throwing-static-initialization)
#elif defined(__aarch64__)
void cycles_beside_cntvct(benchmark::State& state) {
  compare_timer(state, detail::Registers::timer);
}
BENCHMARK(cycles_beside_cntvct);
#endif

void region_beside_two_group_reads(benchmark::State& state) {
  Kernel& kernel = linux_kernel();
  PerfRequest request{.code = {.type = PERF_TYPE_SOFTWARE,
                               .config = PERF_COUNT_SW_TASK_CLOCK,
                               .exclude = {.kernel = true}},
                      .thread = 0,
                      .read_group = true};
  const KernelDescriptor leader(kernel, kernel.perf_open(request));
  request.code.config = PERF_COUNT_SW_PAGE_FAULTS;
  request.leader_descriptor = leader.number();
  const KernelDescriptor member(kernel, kernel.perf_open(request));
  std::array<std::uint64_t, 5> values{};
  if (!kernel.perf_enable(leader.number()) || !kernel.perf_read(leader.number(), values)) {
    state.SkipWithError("this process may not open perf events");
    return;
  }
  Profile profile("task-clock,page-faults");
  compare(
      state, [&] { const Region region(profile, "region", 1); },
      [&] {
        benchmark::DoNotOptimize(read(leader.number(), values.data(), sizeof values));
        benchmark::DoNotOptimize(read(leader.number(), values.data(), sizeof values));
      });
}
BENCHMARK(region_beside_two_group_reads);  // NOLINT(bugprone-throwing-static-initialization)

}  // namespace

BENCHMARK_MAIN();
