#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/parser.hpp"
#include "system/child_process.hpp"

namespace bytelane::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "bytelane shows how many bytes move through cores, caches and DRAM.\n"
      "Usage: bytelane COMMAND [OPTIONS]\n\nCommands:\n";
  for (const auto& command : commands)
    text += fmt::format("  {:10}{}\n", command.name, command.summary);
  return text +
         "\n'bytelane COMMAND --help' lists a command's options; --version prints the version.\n";
}

int print_text(const Environment& environment, const std::string& text) {
  Output({}, environment).finish(text);
  return exit_status::done;
}

int dispatch(std::vector<std::string> words, const Environment& environment) {
  const std::vector commands{survey_command(), stat_command(),   mem_command(),
                             list_command(),   doctor_command(), selftest_command()};
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    return print_text(environment, overview(commands));
  }
  if (words[0] == "--version") return print_text(environment, "bytelane " BYTELANE_VERSION "\n");

  // Options may also stand before the command's name: "bytelane --json doctor".
  const auto command_named = [&](const std::string& word) {
    return std::ranges::find(commands, word, &Command::name);
  };
  auto name = words.begin();
  if (name->starts_with('-')) {
    name = std::ranges::find_if(
        words, [&](const auto& word) { return command_named(word) != commands.end(); });
  }
  if (name == words.end() || command_named(*name) == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    const std::string nearest = suggestion(words[0], names);
    throw Error(ErrorKind::bad_input, fmt::format("unknown command '{}'", words[0]),
                nearest.empty() ? "see 'bytelane --help'" : nearest);
  }
  const Command& command = *command_named(*name);
  words.erase(name);
  const auto parsed = parse(command, std::move(words));
  if (const auto* help = std::get_if<HelpText>(&parsed)) return print_text(environment, help->text);
  return command.run(std::get<Arguments>(parsed), environment);
}

int status_of(ErrorKind kind) {
  if (kind == ErrorKind::bad_input) return exit_status::bad_input;
  return kind == ErrorKind::unavailable ? exit_status::nothing_measurable : exit_status::failed;
}

}  // namespace

int run(std::vector<std::string> words, const Environment& environment) {
  try {
    return dispatch(std::move(words), environment);
  } catch (const LaunchError& error) {
    print_error(environment, error);
    return error.exit_status();
  } catch (const Error& error) {
    print_error(environment, error);
    return status_of(error.kind());
  } catch (const std::exception& error) {
    print_error(environment, {ErrorKind::failed, error.what()});
    return exit_status::failed;
  }
}

}  // namespace bytelane::cli
