#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// Options are data: the parser, the help, the man page and the completions all read them.
namespace bytelane::cli {

enum class FileUse : std::uint8_t { none, read, written };
enum class Repeats : std::uint8_t { never, option, values };  // "-e a -e b"; also "--from a b"

struct Option {
  std::string names;       // "-e,--event"; the last is its key. Without a dash, a positional one.
  std::string value_name;  // empty for a flag or a positional one
  std::string help;
  Repeats repeats = Repeats::never;
  FileUse file = FileUse::none;
  std::vector<std::string> choices;  // empty = any value

  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] std::string key() const { return names.substr(names.rfind(',') + 1); }
};

[[nodiscard]] inline Option one_of(std::vector<std::string> choices, Option option) {
  option.choices = std::move(choices);
  return option;
}

[[nodiscard]] inline Option input_option(std::string names, std::string help,
                                         Repeats repeats = Repeats::never) {
  return {std::move(names), "FILE", std::move(help), repeats, FileUse::read};
}

[[nodiscard]] inline Option output_option(std::string names, std::string help) {
  return {std::move(names), "FILE", std::move(help), Repeats::never, FileUse::written};
}

}  // namespace bytelane::cli
