#pragma once

#include "analysis/saved_run.hpp"
#include "cli/command.hpp"

namespace bytelane::cli {

inline constexpr TimeOption start_option{"--start", "Leave out the intervals before TIME"};
inline constexpr TimeOption end_option{"--end", "Leave out the intervals after TIME"};
inline constexpr Flag summary_option{"--summary", "Print only the summary"};
inline constexpr OutputOption perfetto_option{
    "--perfetto", "Write a trace for Perfetto, in Chrome's JSON format"};
enum class RowLevel : std::uint8_t { socket, channel, gpu, link };
inline constexpr std::array row_levels{"socket", "channel", "gpu", "link"};
inline constexpr ChoiceOption<RowLevel> by_option{
    "--by", "LEVEL", "socket or gpu, for a table without channels or links", row_levels,
    Repeats::option};

// Opens the files, with the thresholds and limits that the options give in place of their own.
[[nodiscard]] std::unique_ptr<SavedRun> saved_run_of(const Arguments& arguments,
                                                     const InputsOption& files);
// Prints them as the live run would have. Returns the exit status.
[[nodiscard]] int report_saved_run(const Arguments& arguments, const Environment& environment,
                                   const InputsOption& files);

}  // namespace bytelane::cli
