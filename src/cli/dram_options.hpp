#pragma once

#include "cli/command.hpp"
#include "sources/dram/dram_plan.hpp"

namespace bytelane::cli {

inline constexpr RateOption peak_option{
    "--peak", "Peak DRAM bandwidth of the whole machine; default: computed from its DIMMs"};
inline constexpr InputOption dimms_option{
    "--dimms", "Read the list of DIMMs from dmidecode's output or a raw SMBIOS table"};
inline constexpr std::array dram_source_choices{"controllers", "resctrl", "estimate"};
inline constexpr ChoiceOption<DramSource> dram_source_option{
    "--dram-source", "SOURCE",
    "Measure DRAM with controllers, resctrl or estimate (from core events); default: the first "
    "that works",
    dram_source_choices};
inline constexpr InputsOption controller_file_option{
    "--controller-file",
    "Add memory-controller definitions from a JSON file; see hardware.md in the manual",
    Repeats::option};
[[nodiscard]] inline Options dram_options() {
  return listed(peak_option, dimms_option, dram_source_option, controller_file_option);
}

[[nodiscard]] std::vector<ControllerTable> controller_tables_of(const Arguments& arguments);
// Adds what the options say to `request`.
[[nodiscard]] DramRequest dram_request_of(const Arguments& arguments, DramRequest request = {});

}  // namespace bytelane::cli
