#pragma once

#include "cli/command.hpp"
#include "events/dram_plan.hpp"

namespace bytelane::cli {

[[nodiscard]] Option controller_file_option();
[[nodiscard]] std::vector<ControllerTable> controller_tables_of(const Arguments& arguments);
[[nodiscard]] Option dimms_option();

// Those two, --peak and --dram-source.
[[nodiscard]] std::vector<Option> dram_options();
// Adds DRAM's rows with their limits. Unless `is_required`, a failure costs only those rows.
void plan_dram(Plan& plan, const Machine& machine, const Arguments& arguments, DramRequest request,
               bool is_required);

}  // namespace bytelane::cli
