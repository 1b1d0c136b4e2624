#pragma once

#include "cli/shared_options.hpp"
#include "sources/nvlink/gpu/gpu_set.hpp"

namespace bytelane::cli {

inline constexpr ListOption gpus_option{
    "--gpu", "GPUS", "Only these GPUs, numbered as in nvidia-smi, such as 0,2-3"};
inline constexpr RateOption link_speed_option{
    "--link-speed",
    "Speed of one NVLink in each direction, such as 25, if the source does not report it"};
inline constexpr WholeOption links_option{
    "--links", "Number of active NVLinks per GPU, if the source does not report it"};
inline constexpr ChoiceOption<LinkSource> link_source_option{
    "--source", "SOURCE",
    "Read NVLink counters from nvml, nvml-bytes, gpm or dcgm; default: the first that works",
    link_source_names};
[[nodiscard]] inline Options link_options() {
  return listed(gpus_option, link_speed_option, links_option, low_threshold_option);
}
[[nodiscard]] inline Options gpu_options() { return listed(link_options(), link_source_option); }

[[nodiscard]] LinkAssumptions link_assumptions_of(const Arguments& arguments);
[[nodiscard]] GpuRequest gpu_request_of(const Arguments& arguments, const Environment& environment);

}  // namespace bytelane::cli
