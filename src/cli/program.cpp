#include <algorithm>
#include <new>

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
      "bytelane shows how many bytes move through cores, caches, DRAM and links,\n"
      "and how close that is to the limit.\n"
      "Usage: bytelane COMMAND [OPTIONS]\n\nCommands:\n";
  for (const auto& command : commands) {
    text += fmt::format("  {:17}{}\n", command.name, command.summary);
  }
  return text +
         "\n'bytelane COMMAND --help' lists a command's options; --version prints the version.\n";
}

int print_text(const Environment& environment, const std::string& text) {
  Output({}, environment).finish(text);
  return exit_status::done;
}

std::vector<Command> members_of(const std::string& group, std::vector<Command> commands) {
  std::erase_if(commands,
                [&](const Command& command) { return !command.name.starts_with(group + " "); });
  return commands;
}

std::string usual_member(const std::vector<Command>& members) {
  const std::string group = members.front().group();
  std::vector<std::string> topics;
  for (const Command& member : members) {
    if (member.stands_for_group) return member.name;
    topics.push_back(member.name.substr(group.size() + 1));
  }
  throw Error(ErrorKind::bad_input,
              fmt::format("{} needs a topic: {}", group, fmt::join(topics, ", ")),
              fmt::format("see 'bytelane {} --help'", group));
}

bool asks_for_help(const std::string& word) { return word == "--help" || word == "-h"; }

// Removes the command's name from `words`. Options may stand before it: "bytelane --json doctor".
const Command& take_command(std::vector<std::string>& words, const std::vector<Command>& commands) {
  auto word = words.begin();
  if (word->starts_with('-')) {
    word = std::ranges::find_first_of(words, commands, {}, {}, &Command::group);
    if (word == words.end()) word = words.begin();
  }
  std::string name = *word;
  word = words.erase(word);
  if (const auto members = members_of(name, commands); !members.empty()) {
    if (word == words.end() || word->starts_with('-')) {
      name = usual_member(members);
    } else {
      name += " " + *word;
      words.erase(word);
    }
  }
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command != commands.end()) return *command;
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  const std::string nearest = suggestion(name, names);
  throw Error(ErrorKind::bad_input, fmt::format("unknown command '{}'", name),
              nearest.empty() ? "see 'bytelane --help'" : nearest);
}

int dispatch(std::vector<std::string> words, const Environment& environment) {
  const std::vector<Command> commands = all_commands();
  if (words.size() > 1 && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words.size() == 2 && asks_for_help(words[1])) {
    const auto members = members_of(words[0], commands);
    if (!members.empty()) return print_text(environment, overview(members));
  }
  if (words.empty() || asks_for_help(words[0]) || words[0] == "help") {
    return print_text(environment, overview(commands));
  }
  if (words[0] == "--version") return print_text(environment, "bytelane " BYTELANE_VERSION "\n");

  const Command& command = take_command(words, commands);
  const auto parsed = parse(command, words);
  if (const auto* help = std::get_if<HelpText>(&parsed)) return print_text(environment, help->text);
  return command.run(std::get<Arguments>(parsed), environment);
}

int status_of(ErrorKind kind) {
  if (kind == ErrorKind::bad_input) return exit_status::bad_input;
  return kind == ErrorKind::unavailable ? exit_status::nothing_measurable : exit_status::failed;
}

}  // namespace

std::vector<Command> all_commands() {
  std::vector commands{survey_command(),  where_command(),  stat_command(),  ps_command(),
                       mem_command(),     nvlink_command(), links_command(), top_command(),
                       record_command(),  report_command(), diff_command(),  serve_command(),
                       pressure_command()};
  for (auto& command : bench_commands()) commands.push_back(std::move(command));
  for (auto& command : explain_commands()) commands.push_back(std::move(command));
  commands.insert(commands.end(),
                  {list_command(), doctor_command(), selftest_command(), generate_command()});
  return commands;
}

int run(std::vector<std::string> words, const Environment& environment) {
  try {
    return dispatch(std::move(words), environment);
  } catch (const CommandError& error) {
    print_error(environment, error);
    return error.exit_status();
  } catch (const Error& error) {
    print_error(environment, error);
    return status_of(error.kind());
  } catch (const std::bad_alloc&) {
    print_error(environment, {ErrorKind::failed, "there is not enough memory",
                              "look at 'ulimit -v' and the cgroup's limit, or ask for less"});
    return exit_status::failed;
  } catch (const std::exception& error) {
    print_error(environment, {ErrorKind::failed, error.what()});
    return exit_status::failed;
  }
}

}  // namespace bytelane::cli
