#include "base/errors.hpp"
#include "cli/output.hpp"
#include "cli/self_description.hpp"

namespace bytelane::cli {
namespace {

constexpr std::array generated_kinds{"man", "bash", "zsh"};
constexpr ChoiceOption<> kind_option{"KIND", "", "man, bash or zsh", generated_kinds};

int run_generate(const Arguments& arguments, const Environment& environment) {
  const auto kind = arguments[kind_option];
  if (!kind) throw bad_input("generate needs one of man, bash, zsh");
  Output(arguments, environment)
      .finish(std::array{man_page, bash_completion, zsh_completion}.at(*kind)(all_commands()));
  return exit_status::done;
}

}  // namespace

Command generate_command() {
  return {.name = "generate",
          .summary = "Print the man page, or a shell completion script",
          .example = "source <(bytelane generate bash)",
          .options = listed(kind_option, with_help(output_option, "Write it to FILE")),
          .run = run_generate};
}

}  // namespace bytelane::cli
