#pragma once

#include "cli/command.hpp"

// `where` lives in a plug-in, so that no other command pays for loading its libraries.
namespace bytelane::cli {

enum class SamplerChoice : std::uint8_t { lookahead, timer };
inline constexpr std::array sampler_choices{"lookahead", "timer"};
inline constexpr ChoiceOption<SamplerChoice> sampler_option{
    "--sampler", "SAMPLER",
    "lookahead (the default where it is safe) tells cache hits from misses; timer does not, but "
    "loads no code into the program",
    sampler_choices};
inline constexpr ListOption sampled_pids_option{
    "-p,--pid", "PIDS", "Sample these running processes, with the timer sampler"};
inline constexpr TimeOption sampled_time_option{
    "--duration", "With -p, stop after TIME; default: at Ctrl-C or when the processes exit"};
inline constexpr InputOption samples_option{"--from",
                                            "Read the samples that 'perf mem record' saved"};
inline constexpr WholeOption<std::size_t> top_option{
    "--top", "Show N objects, lines and findings; default: one screenful, or all in JSON"};
inline constexpr OutputOption folded_option{
    "--folded", "Also write the call stacks that wait for memory, folded for flame-graph tools"};

// What the plug-in exports as `bytelane_where`. `folder` is the one that it lies in.
using WhereEntry = int(const Arguments& arguments, const Environment& environment,
                       const std::string& folder);

[[nodiscard]] int run_where_plugin(const Arguments& arguments, const Environment& environment);

}  // namespace bytelane::cli
