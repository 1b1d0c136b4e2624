#include "cli/where.hpp"

#include "base/errors.hpp"
#include "cli/output.hpp"

namespace bytelane::cli {
namespace {

int run_where(const Arguments& arguments, const Environment& environment) {
  const int subjects = (arguments.command.empty() ? 0 : 1) +
                       (arguments.has(sampled_pids_option) ? 1 : 0) +
                       (arguments.has(samples_option) ? 1 : 0);
  if (subjects != 1) {
    throw Error(ErrorKind::bad_input, "where takes one of a command, -p PID and --from FILE",
                "for example: bytelane where -- ./program");
  }
  arguments.forbid_together(samples_option, {sampler_option});
  if (arguments.has(sampled_time_option) && !arguments.has(sampled_pids_option)) {
    throw bad_input("--duration goes with -p; a command is sampled until it ends");
  }
  if (arguments.has(sampled_pids_option) &&
      arguments.has(sampler_option, SamplerChoice::lookahead)) {
    throw Error(ErrorKind::bad_input, "look-ahead cannot be loaded into a running process",
                "leave out --sampler, or start the program with 'bytelane where -- COMMAND'");
  }
  return run_where_plugin(arguments, environment);
}

}  // namespace

Command where_command() {
  return {.name = "where",
          .summary =
              "Find the data and source lines that wait for memory, and the fix; needs no counters",
          .example = "bytelane where -- xz -6 -k big.tar",
          .options = listed(
              sampler_option, sampled_pids_option, sampled_time_option, samples_option, top_option,
              with_help(html_option,
                        "Also write an HTML page with the data objects and the hot source lines"),
              folded_option, output_options()),
          .takes_command = true,
          .run = run_where};
}

}  // namespace bytelane::cli
