#pragma once

#include "cli/command.hpp"
#include "session/measurement.hpp"
#include "sources/core/perf_layout.hpp"
#include "sources/core/stat_plan.hpp"

// The flags that stat takes because perf stat does.
namespace bytelane::cli {

inline constexpr Flag verbose_option{
    "-v,--verbose", "Print the counters first, and every reason for what is not measured"};
inline constexpr Flag quiet_option{"-q,--quiet", "Do not mention what this machine cannot measure"};

[[nodiscard]] Options perf_counting_options();  // not allowed with --simulate
[[nodiscard]] Options perf_output_options();
[[nodiscard]] std::vector<RefusedOption> refused_perf_options();

// None without -x and -j.
[[nodiscard]] std::optional<PerfLayout> perf_layout_of(const Arguments& arguments);
void apply_perf_options(CoreRequest& request, const Arguments& arguments, bool has_metrics);
void apply_perf_options(Measurement& measurement, const Arguments& arguments,
                        const Machine& machine);

}  // namespace bytelane::cli
