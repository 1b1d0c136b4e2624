#include <algorithm>

#include "base/text.hpp"
#include "bench/pointer_chain.hpp"
#include "cli/explain.hpp"
#include "cli/shared_options.hpp"
#include "system/affinity.hpp"
#include "system/tlb.hpp"
#include "system/topology.hpp"
#include "views/explain/explain_reports.hpp"

namespace bytelane::cli {
namespace {

constexpr SizeOption row_stride_option{"--stride", "Distance in bytes from one row to the next"};
constexpr WholeOption<unsigned> walked_rows_option{
    "--rows", "Number of rows that the loop steps through; default: 256"};
constexpr SizeOption element_option{"--element",
                                    "Try padding in steps of this size; default: a cache line"};
constexpr TextsOption cache_option{
    "--cache", "SIZE,WAYS",
    "Model this cache instead of the machine's, such as 32KiB,8; repeat for each level",
    Repeats::option};
constexpr Flag measure_option{"--measure",
                              "Also time the loop on this machine, with and without padding"};

model::CacheShape stated_cache(const std::string& text, int level) {
  const auto parts = split(text, ',');
  const auto size = parse_size_bytes(parts.front());
  const auto ways = parse_unsigned(trim(parts.back()));
  if (parts.size() != 2 || !size || !ways)
    throw bad_input("--cache takes a size and a number of ways, such as 32KiB,8, not '{}'", text);
  return {level, *size, *ways, 64};
}

model::CacheMachine cache_machine_of(const Arguments& arguments, const Machine& machine) {
  model::CacheMachine shape;
  for (const std::string& text : arguments[cache_option])
    shape.caches.push_back(stated_cache(text, static_cast<int>(shape.caches.size()) + 1));
  if (!shape.caches.empty()) return shape;
  for (const CacheLevel& cache :
       caches_of(machine, machine.is_live() ? allowed_cpus().front() : 0)) {
    if (cache.ways > 0 && cache.line_bytes > 0)
      shape.caches.push_back({cache.level, cache.size_bytes, cache.ways, cache.line_bytes});
  }
  if (shape.caches.empty()) {
    throw unavailable({"the kernel does not describe this machine's caches",
                       "take them from the CPU's manual: --cache 32KiB,8 --cache 1MiB,16"});
  }
  shape.tlb_entries = data_tlb_entries(machine);
  if (machine.is_live()) shape.page_bytes = page_bytes();
  return shape;
}

// Alternates the two strides and keeps each one's best time, since other load can only add time.
WalkTimes time_walks(const model::CacheExplanation& explanation, const Machine& machine) {
  const model::ColumnWalk& walk = explanation.walk;
  const std::array strides{walk.stride_bytes,
                           walk.stride_bytes + explanation.padding_bytes.value_or(
                                                   explanation.machine.caches.front().line_bytes)};
  if (walk.rows < 2 || strides[0] % sizeof(void*) != 0 || strides[1] % sizeof(void*) != 0) {
    throw bad_input(
        "--measure needs two rows or more, and a stride and padding that are multiples of {}",
        sizeof(void*));
  }
  require_memory(machine, 2 * walk.rows * strides[1], "--measure");
  const CpuPin pin(allowed_cpus().front());
  const auto chain_of = [&](std::size_t at) {
    return PointerChain(static_cast<std::size_t>(walk.rows),
                        static_cast<std::size_t>(strides.at(at)), never_stop, PageSize::small);
  };
  std::array chains{chain_of(0), chain_of(1)};
  constexpr std::size_t steps = 50'000;
  std::array nanoseconds{1e9, 1e9};
  for (std::size_t turn = 0; turn < 60; ++turn) {
    const double start = clock_seconds();
    chains.at(turn % 2).follow(steps);
    nanoseconds.at(turn % 2) =
        std::min(nanoseconds.at(turn % 2), 1e9 * (clock_seconds() - start) / steps);
  }
  return {nanoseconds[0], strides[1], nanoseconds[1]};
}

int run_explain_cache(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(measure_option, {cache_option, sysroot_option});
  model::ColumnWalk walk{.stride_bytes = arguments.required(row_stride_option),
                         .padding_step_bytes = arguments[element_option]};
  if (const auto rows = arguments[walked_rows_option]) walk.rows = *rows;
  const Machine machine = machine_of(arguments, environment);
  Output output(arguments, environment);
  const auto explanation = explain_cache(cache_machine_of(arguments, machine), walk);
  output.finish(render(output.style(), explanation,
                       arguments.has(measure_option)
                           ? std::optional(time_walks(explanation, machine))
                           : std::nullopt));
  return exit_status::done;
}

}  // namespace

Command explain_cache_command() {
  return {.name = "explain cache",
          .summary = "Model why a stride misses the cache, and find the padding that fixes it",
          .example = "bytelane explain cache --stride 4KiB --measure",
          .options = listed(row_stride_option, walked_rows_option, element_option, cache_option,
                            measure_option, sysroot_option, output_options()),
          .run = run_explain_cache};
}

}  // namespace bytelane::cli
