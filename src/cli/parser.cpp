#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace bytelane::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Option& option) {
  if (option.value_name.empty() && !option.is_positional())
    return app.add_flag(option.names)->description(option.help);
  CLI::Option* declared = app.add_option(option.names)->description(option.help);
  declared->type_name(option.is_positional() ? "" : option.value_name);
  if (option.repeats != Repeats::never) declared->take_all();
  if (option.repeats == Repeats::values) declared->allow_extra_args();
  return declared;
}

Error unknown_option(const Command& command, const std::string& word) {
  std::vector<std::string> known;
  for (const Option& option : command.options()) known.push_back(option.key());
  const std::string nearest = word.starts_with("--") ? suggestion(word, known) : "";
  return {ErrorKind::bad_input, fmt::format("{} does not take '{}'", command.name, word),
          nearest.empty() ? fmt::format("see 'bytelane {} --help'", command.name) : nearest};
}

}  // namespace

std::variant<Arguments, HelpText> parse(const Command& command, std::vector<std::string> words) {
  CLI::App app(command.summary, "bytelane " + command.name);
  app.footer("Example:\n  " + command.example);
  app.allow_extras();
  // As with perf, the first word that is no option starts the command, with or without "--".
  app.prefix_command(command.takes_command);
  std::vector<std::pair<Option, const CLI::Option*>> declared;
  for (const Option& option : command.options())
    declared.emplace_back(option, declare(app, option));

  std::ranges::reverse(words);  // as CLI11 wants them
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    std::string help = app.help();
    const std::string options = "[OPTIONS]";
    if (command.takes_command) help.insert(help.find(options) + options.size(), " [-- COMMAND]");
    return HelpText{help};
  } catch (const CLI::ParseError& error) {
    throw Error(ErrorKind::bad_input, error.what(),
                fmt::format("see 'bytelane {} --help'", command.name));
  }

  Arguments arguments;
  auto& rest = arguments.command = app.remaining();
  if (!rest.empty() && rest.front() == "--") {
    rest.erase(rest.begin());
    if (rest.empty() && command.takes_command) throw bad_input("no command follows '--'");
  } else if (!rest.empty() && rest.front().starts_with('-')) {
    throw unknown_option(command, rest.front());
  }
  if (!rest.empty() && !command.takes_command) throw unknown_option(command, rest.front());
  for (const auto& [option, parsed] : declared) {
    if (parsed->count() > 0) arguments.add(option, parsed->results());
  }
  return arguments;
}

}  // namespace bytelane::cli
