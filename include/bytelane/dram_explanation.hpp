#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/dram_model.hpp"
#include "bytelane/dram_trace.hpp"

// Runs a pattern or a trace through the DRAM model, and then tries remedies.
namespace bytelane::model {

enum class PatternKind : std::uint8_t { sequential, stride, random };

struct DramPattern {
  PatternKind kind = PatternKind::sequential;
  // The stride; or, for random, the bytes read in a row at each place, if more than a burst.
  std::uint64_t bytes = 0;
  std::uint64_t requests = 300'000;
  std::uint64_t write_every = 0;  // the last of every so many requests is a write; 0 for none
};

// "sequential", "stride:BYTES", "random" or "random:BYTES". Throws Error.
[[nodiscard]] DramPattern parse_dram_pattern(std::string_view text);
[[nodiscard]] std::string name_of(const DramPattern& pattern);
// Starts at address 0 and wraps at the capacity. Random places are the same in every run.
[[nodiscard]] DramResult simulate_dram(const DramMemory& memory, const DramController& controller,
                                       const DramPattern& pattern);

struct DramRemedy {
  std::string code;    // pad_stride, longer_runs, mapping or deeper_queue
  std::string option;  // of `bytelane explain dram`, which repeats the trial
  std::string description;
  std::uint64_t requests = 0;  // that it was tried on
  double utilization = 0;
  double gain = 0;  // as a factor, over the same requests without the remedy
};

struct DramExplanation {
  DramMemory memory;
  DramController controller;
  std::optional<DramPattern> pattern;
  std::optional<TraceFormat> trace_format;
  DramResult result;
  // Each that was tried, the program's before the controller's. None near the peak.
  std::vector<DramRemedy> remedies;
  std::vector<std::string> assumptions;
};

enum class Remedies : std::uint8_t { skip, try_all };

[[nodiscard]] DramExplanation explain_dram(const DramMemory& memory,
                                           const DramController& controller,
                                           const DramPattern& pattern,
                                           Remedies remedies = Remedies::try_all);
// `next_piece` returns more of the trace's text, and nothing at its end. It is read only once, so
// the remedies run beside the model itself.
[[nodiscard]] DramExplanation explain_dram_trace(const DramMemory& memory,
                                                 const DramController& controller,
                                                 const std::function<std::string()>& next_piece,
                                                 Remedies remedies = Remedies::try_all);

// What any result on this memory takes for granted about addresses.
[[nodiscard]] std::vector<std::string> address_assumptions(const DramMemory& memory);

}  // namespace bytelane::model
