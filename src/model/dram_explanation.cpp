#include "bytelane/dram_explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/units.hpp"

namespace bytelane::model {
namespace {

// A pattern repeats itself, so its start stands for the whole.
constexpr std::uint64_t most_trial_requests = 50'000;
constexpr std::uint64_t most_search_requests = 5'000;

// The same requests on another controller.
struct ControllerTrial {
  DramRemedy remedy;
  DramMemory memory;
  DramController controller;
};

std::vector<ControllerTrial> controller_trials(const DramMemory& memory,
                                               DramController controller) {
  controller.commands_to_keep = 0;
  std::vector<ControllerTrial> trials;
  const auto try_mapping = [&](const std::string& name, const char* description) {
    if (name == memory.mapping_name()) return;
    const DramMemory remapped({name, memory.device(), memory.channels(), memory.ranks()});
    const DramRemedy remedy{"mapping", "--mapping " + name, description};
    trials.push_back({remedy, remapped, controller});
  };
  if (memory.device().bank_groups > 1) {
    try_mapping("group-interleaved", "a controller that alternates bank groups");
  }
  try_mapping("xor-hashed", "a controller that hashes rows into banks");
  if (controller.queue_depth <= 64) {
    controller.queue_depth *= 4;
    const DramRemedy remedy{"deeper_queue", fmt::format("--queue {}", controller.queue_depth),
                            "a controller with a deeper queue"};
    trials.push_back({remedy, memory, controller});
  }
  return trials;
}

DramRemedy judged(DramRemedy remedy, const DramResult& with, const DramResult& without) {
  remedy.requests = with.requests;
  remedy.utilization = with.utilization();
  remedy.gain = with.utilization() / without.utilization();
  return remedy;
}

// The least padding that comes within 5% of the best. Tries one burst, then doubles it,
// each with one more burst too, since an odd number of bursts visits the most banks.
std::optional<std::uint64_t> best_padding_bytes(const DramMemory& memory,
                                                const DramController& controller,
                                                DramPattern pattern) {
  const std::uint64_t stride_bytes = pattern.bytes;
  const std::uint64_t burst_bytes = memory.device().burst_bytes();
  const std::uint64_t most_bytes =
      std::min({stride_bytes, std::uint64_t{memory.device().row_bytes()} * memory.channels() * 8,
                memory.capacity_bytes() - 1 - stride_bytes});
  pattern.requests = std::min(pattern.requests, most_search_requests);
  std::vector<std::pair<std::uint64_t, double>> tried;
  double best_utilization = 0;
  for (std::uint64_t doubled = burst_bytes; doubled <= most_bytes; doubled *= 2) {
    for (const std::uint64_t padding_bytes : {doubled, doubled + burst_bytes}) {
      if (padding_bytes > most_bytes) continue;
      pattern.bytes = stride_bytes + padding_bytes;
      tried.emplace_back(padding_bytes, simulate_dram(memory, controller, pattern).utilization());
      best_utilization = std::max(best_utilization, tried.back().second);
    }
  }
  for (const auto& [padding_bytes, utilization] : tried) {
    if (utilization >= 0.95 * best_utilization) return padding_bytes;
  }
  return std::nullopt;
}

std::vector<DramRemedy> pattern_remedies(const DramExplanation& explanation, DramPattern pattern) {
  const DramMemory& memory = explanation.memory;
  DramController controller = explanation.controller;
  controller.commands_to_keep = 0;
  pattern.requests = std::min(pattern.requests, most_trial_requests);
  const DramResult without = simulate_dram(memory, controller, pattern);
  std::vector<DramRemedy> remedies;
  const auto try_bytes = [&](const char* code, std::uint64_t bytes, const std::string& what) {
    DramPattern changed = pattern;
    changed.bytes = bytes;
    remedies.push_back(judged({code, "--pattern " + name_of(changed), what},
                              simulate_dram(memory, controller, changed), without));
  };
  const std::uint64_t burst_bytes = memory.device().burst_bytes();
  if (pattern.kind == PatternKind::stride && pattern.bytes > burst_bytes) {
    if (const auto padding = best_padding_bytes(memory, controller, pattern)) {
      try_bytes("pad_stride", pattern.bytes + *padding,
                fmt::format("pad the stride by {} bytes", *padding));
    }
  }
  const std::uint64_t run_bytes = 4 * std::max(pattern.bytes, burst_bytes);
  if (pattern.kind == PatternKind::random && run_bytes <= memory.device().row_bytes()) {
    try_bytes("longer_runs", run_bytes,
              fmt::format("access {} consecutive bytes at a time", run_bytes));
  }
  for (const auto& trial : controller_trials(memory, controller)) {
    remedies.push_back(
        judged(trial.remedy, simulate_dram(trial.memory, trial.controller, pattern), without));
  }
  return remedies;
}

DramExplanation explanation_of(const DramMemory& memory, const DramController& controller,
                               DramResult result) {
  auto assumptions = address_assumptions(memory);
  assumptions.emplace_back(
      fmt::format("There is no cache: every request moves a burst of {} bytes, and none waits for "
                  "another's data.",
                  memory.device().burst_bytes()));
  if (result.wrapped_requests > 0) {
    assumptions.push_back(fmt::format("Addresses past the memory's {} wrap around; {} did.",
                                      format_size(memory.capacity_bytes()),
                                      format_count(static_cast<double>(result.wrapped_requests))));
  }
  return {.memory = memory,
          .controller = controller,
          .result = std::move(result),
          .assumptions = std::move(assumptions)};
}

}  // namespace

std::vector<std::string> address_assumptions(const DramMemory& memory) {
  std::vector<std::string> assumptions{
      "Addresses are taken as physical. A program's addresses match physical ones only in the low "
      "12 bits (21 with 2 MiB pages, 30 with 1 GiB pages). This machine's mapping is not "
      "detected."};
  if (!memory.mapping_note().empty()) assumptions.push_back(memory.mapping_note());
  return assumptions;
}

DramExplanation explain_dram(const DramMemory& memory, const DramController& controller,
                             const DramPattern& pattern, Remedies remedies) {
  auto explanation = explanation_of(memory, controller, simulate_dram(memory, controller, pattern));
  explanation.pattern = pattern;
  if (pattern.kind == PatternKind::stride && pattern.bytes < memory.device().burst_bytes()) {
    explanation.assumptions.emplace_back(
        "This stride fetches each burst several times. Behind a cache, it is --pattern "
        "sequential.");
  }
  const std::uint64_t lap_requests =
      memory.capacity_bytes() / std::gcd(memory.capacity_bytes(), pattern.bytes);
  const std::uint64_t queued_requests = std::uint64_t{controller.queue_depth} * memory.channels();
  if (pattern.kind == PatternKind::stride && lap_requests < pattern.requests &&
      lap_requests <= 2 * queued_requests) {
    explanation.assumptions.push_back(fmt::format(
        "The stride returns to its first address every {} requests, so row hits are repeats.",
        lap_requests));
  }
  if (remedies == Remedies::try_all && !explanation.result.is_near_peak()) {
    explanation.remedies = pattern_remedies(explanation, pattern);
  }
  return explanation;
}

DramExplanation explain_dram_trace(const DramMemory& memory, const DramController& controller,
                                   const std::function<std::string()>& next_piece,
                                   Remedies remedies) {
  DramSimulation simulation(memory, controller);
  std::vector<std::pair<DramRemedy, DramSimulation>> trials;
  if (remedies == Remedies::try_all) {
    for (const auto& trial : controller_trials(memory, controller)) {
      trials.emplace_back(trial.remedy, DramSimulation(trial.memory, trial.controller));
    }
  }
  TraceReader reader([&](const DramRequest& request) {
    simulation.add(request);
    for (auto& trial : trials) trial.second.add(request);
  });
  for (std::string piece = next_piece(); !piece.empty(); piece = next_piece()) reader.read(piece);
  const TraceFormat format = reader.finish();

  auto explanation = explanation_of(memory, controller, simulation.result());
  explanation.trace_format = format;
  if (format == TraceFormat::dramsim3 || format == TraceFormat::ramulator_cpu) {
    explanation.assumptions.push_back(
        fmt::format("The trace's {} are ignored: its requests come as fast as they can be taken.",
                    format == TraceFormat::dramsim3 ? "cycles" : "instruction counts"));
  }
  if (format == TraceFormat::dramsim3 || format == TraceFormat::ramulator_memory) {
    explanation.assumptions.emplace_back(
        "This format's addresses are hexadecimal, even with no 0x.");
  }
  if (explanation.result.is_near_peak()) return explanation;
  for (const auto& [remedy, trial] : trials) {
    explanation.remedies.push_back(judged(remedy, trial.result(), explanation.result));
  }
  return explanation;
}

}  // namespace bytelane::model
