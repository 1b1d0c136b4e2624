#include <array>

#include "base/errors.hpp"
#include "cli/output.hpp"
#include "cli/self_description.hpp"

namespace bytelane::cli {
namespace {

int run_generate(const Arguments& arguments, const Environment& environment) {
  const auto kind = arguments.choice("KIND");
  if (!kind) throw bad_input("generate needs one of man, bash, zsh");
  Output(arguments, environment)
      .finish(std::array{man_page, bash_completion, zsh_completion}.at(*kind)(all_commands()));
  return exit_status::done;
}

}  // namespace

Command generate_command() {
  return {.name = "generate",
          .summary = "Print the man page, or a shell's completion",
          .example = "source <(bytelane generate bash)",
          .option_sets = {{one_of({"man", "bash", "zsh"}, {"KIND", "", "man, bash or zsh"}),
                           output_option("-o,--output", "Write it to FILE")}},
          .run = run_generate};
}

}  // namespace bytelane::cli
