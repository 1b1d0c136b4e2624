#include <algorithm>

#include "base/units.hpp"
#include "bench/experiments.hpp"
#include "bench/stream_team.hpp"
#include "system/topology.hpp"

namespace bytelane {
namespace {

Sample bytes_per_second(StreamTeam& team, const Variant& variant, std::size_t repeats) {
  const Timing timing = team.sweep(variant, repeats);
  return {static_cast<double>(team.bytes()) * static_cast<double>(repeats) / timing.seconds,
          timing};
}

Variant tuned(Bench& bench, StreamTeam& team, StreamKernel kernel, const VariantChoice& choice) {
  const double end_seconds = clock_seconds() + bench.effort().tuning_seconds;
  const std::size_t repeats =
      bench.calibrate([&](std::size_t count) { return team.sweep({.kernel = kernel}, count); });
  return best_variant(kernel, choice, [&](const Variant& variant) -> std::optional<double> {
    if (clock_seconds() > end_seconds || bench.is_stopped()) return std::nullopt;
    return bytes_per_second(team, variant, repeats).value;
  });
}

// The best variant is measured afresh after the search, so that a lucky trial cannot inflate it.
std::optional<BandwidthRow> measure_kernel(Bench& bench, StreamTeam& team, StreamKernel kernel,
                                           const VariantChoice& choice, bool is_cached) {
  team.prepare(kernel, bench.stop_check());
  if (bench.is_stopped()) return std::nullopt;
  const Variant variant = tuned(bench, team, kernel, choice);
  if (bench.is_stopped()) return std::nullopt;
  team.poison_targets();
  const std::size_t repeats =
      bench.calibrate([&](std::size_t count) { return team.sweep(variant, count); });
  auto figure =
      bench.measure(team.cpus(), [&] { return bytes_per_second(team, variant, repeats); });
  if (!figure) return std::nullopt;
  team.verify();
  const double bus_bytes_per_second = figure->median * bus_factor(variant);
  return BandwidthRow{
      .kernel = kernel_names.at(static_cast<std::size_t>(kernel)),
      .threads = static_cast<int>(team.cpus().size()),
      .cores = static_cast<int>(cores_of(bench.machine(), team.cpus()).size()),
      .size_bytes = team.size_bytes(),
      .bytes_per_second = std::move(*figure),
      .bus_bytes_per_second = is_cached ? std::nullopt : std::optional(bus_bytes_per_second),
      .variant = describe(variant),
      .streaming_stores = variant.streaming_stores,
      .huge_page_fraction = team.memory().huge_page_fraction()};
}

void add_rows(BandwidthResult& result, Bench& bench, const BandwidthOptions& options,
              const std::vector<int>& cpus) {
  const std::uint64_t bytes = bench.working_set_bytes(cpus, options.size_bytes);
  StreamTeam team(cpus, bytes);
  const bool is_cached = bench.warn_if_cached(result, cpus, bytes);
  for (const StreamKernel kernel : options.kernels) {
    const char* name = kernel_names.at(static_cast<std::size_t>(kernel));
    if (!bench.begin(fmt::format("{} on {}", name, format_quantity(cpus.size(), "thread")))) return;
    if (auto row = measure_kernel(bench, team, kernel, options.choice, is_cached)) {
      result.rows.push_back(std::move(*row));
    }
  }
}

void measure_cell(NodeCell& cell, Bench& bench, const BandwidthOptions& options,
                  const std::vector<int>& cpus, const NumaNode& memory) {
  const std::uint64_t bytes = bench.working_set_bytes(cpus, options.size_bytes);
  // Bound memory that runs out calls the OOM killer, however much the other nodes have.
  if (bytes > memory.free_bytes / 10 * 9) {
    cell.unavailable = fmt::format("the node has only {} free", format_size(memory.free_bytes));
    return;
  }
  StreamTeam team(cpus, bytes);
  if (const int error = team.memory().bind_to_node(memory.id); error != 0) {
    cell.unavailable = "memory cannot be bound to the node: " + errno_text(error);
    return;
  }

  cell.row = measure_kernel(bench, team, options.kernels.front(), options.choice,
                            bench.cache_warning(cpus, bytes).has_value());
  if (!cell.row) cell.unavailable = "interrupted";
}

void add_node_matrix(BandwidthResult& result, Bench& bench, const BandwidthOptions& options) {
  const auto nodes = numa_nodes(bench.machine());
  if (nodes.size() < 2) return;
  for (const auto& from : nodes) {
    auto cpus = bench.cpus();
    std::erase_if(cpus, [&](int cpu) { return !std::ranges::binary_search(from.cpus, cpu); });
    if (options.threads && std::ssize(cpus) > *options.threads) {
      cpus.resize(static_cast<std::size_t>(*options.threads));
    }
    for (const auto& to : nodes) {
      if (cpus.empty() || to.total_bytes == 0) continue;
      if (!bench.begin(fmt::format("node {} to node {}", from.id, to.id))) return;
      result.nodes.push_back({.cpu_node = from.id, .memory_node = to.id});
      measure_cell(result.nodes.back(), bench, options, cpus, to);
    }
  }
}

}  // namespace

BandwidthResult measure_bandwidth(Bench& bench, const BandwidthOptions& options) {
  BandwidthResult result;
  const auto cpus = bench.cpus(options.threads);
  if (const auto speed = [&](int cpu) { return cpu_speed(bench.machine(), cpu); };
      speed(std::ranges::min(cpus, {}, speed)) < 0.85 * speed(cpus.front())) {
    result.findings.push_back(
        {.code = "unequal_cores",
         .where = format_quantity(cpus.size(), "thread"),
         .evidence = "the cores differ in speed but get equal work, so the memory's real limit may "
                     "be higher",
         .advice = "compare with fewer --threads, which takes the fastest cores"});
  }
  // All threads first: that is the machine's limit, and it must not be what an early stop loses.
  add_rows(result, bench, options, cpus);
  if (!options.threads && cpus.size() > 1) add_rows(result, bench, options, bench.cpus(1));
  if (options.with_node_matrix) add_node_matrix(result, bench, options);
  bench.conclude(result);
  return result;
}

}  // namespace bytelane
