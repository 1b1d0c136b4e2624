#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "cli/option.hpp"

namespace bytelane::cli {

// What the user gave. Reading an option throws Error, naming it, on a bad value.
class Arguments {
 public:
  // Throws Error for a value that is not among the choices, and where one file would overwrite
  // another.
  void add(const Option& option, std::vector<std::string> values);
  void remove(const Option& option) { given_.erase(option.key()); }

  [[nodiscard]] bool has(const Option& option) const { return given_.contains(option.key()); }
  template <typename Choice>
  [[nodiscard]] bool has(const ChoiceOption<Choice>& option, Choice choice) const {
    return std::ranges::count(all(option), option.choices[static_cast<std::size_t>(choice)]) > 0;
  }
  [[nodiscard]] std::size_t times_given(const Flag& flag) const { return all(flag).size(); }
  // The value as it was typed.
  [[nodiscard]] std::optional<std::string> spelling(const Option& option) const;

  [[nodiscard]] auto operator[](const TextOption& option) const { return spelling(option); }
  [[nodiscard]] auto operator[](const InputOption& option) const { return spelling(option); }
  [[nodiscard]] auto operator[](const OutputOption& option) const { return spelling(option); }
  [[nodiscard]] auto operator[](const TextsOption& option) const { return all(option); }
  [[nodiscard]] auto operator[](const InputsOption& option) const { return all(option); }
  [[nodiscard]] std::optional<std::uint64_t> operator[](const SizeOption& option) const;  // bytes
  [[nodiscard]] std::optional<std::uint64_t> operator[](const AddressOption& option) const;
  [[nodiscard]] std::optional<Nanoseconds> operator[](const TimeOption& option) const;
  [[nodiscard]] std::optional<double> operator[](const ShareOption& option) const;
  [[nodiscard]] std::optional<double> operator[](const RateOption& option) const;  // bytes/s
  [[nodiscard]] std::vector<int> operator[](const ListOption& option) const;  // empty if not given
  template <typename Number, int Least>
  [[nodiscard]] std::optional<Number> operator[](const WholeOption<Number, Least>& option) const {
    return whole_number(option, Least);
  }
  template <typename Choice>
  [[nodiscard]] std::optional<Choice> operator[](const ChoiceOption<Choice>& option) const {
    const auto word = std::ranges::find(option.choices, spelling(option).value_or(""));
    if (word == option.choices.end()) return std::nullopt;
    return static_cast<Choice>(word - option.choices.begin());
  }
  [[nodiscard]] auto required(const auto& option) const {
    if (const auto value = (*this)[option]) return *value;
    throw bad_input("{} is required", option.key());
  }

  void forbid_together(const Option& option, const Options& others) const;
  // Protects an input file whose option is not declared as one, such as --device NAME|FILE.
  void forbid_overwriting(const std::string& path) const { check_file({}, path, FileUse::read); }

  std::vector<std::string> command;  // after "--"

 private:
  struct Given {
    std::vector<std::string> values;
    FileUse file = FileUse::none;
  };

  [[nodiscard]] std::vector<std::string> all(const Option& option) const;
  [[nodiscard]] std::optional<int> whole_number(const Option& option, int least) const;
  void check_file(const std::string& key, const std::string& path, FileUse use) const;

  std::map<std::string, Given> given_;
};

}  // namespace bytelane::cli
