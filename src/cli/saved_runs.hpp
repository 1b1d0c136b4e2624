#pragma once

#include "analysis/saved_run.hpp"
#include "cli/command.hpp"

namespace bytelane::cli {

// Opens the files, with the thresholds and limits that the options give in place of their own.
[[nodiscard]] std::unique_ptr<SavedRun> saved_run_of(const Arguments& arguments,
                                                     const std::string& files_key);
// Prints them as the live run would have. Returns the exit status.
[[nodiscard]] int report_saved_run(const Arguments& arguments, const Environment& environment,
                                   const std::string& files_key);

}  // namespace bytelane::cli
