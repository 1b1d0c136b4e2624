#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "cli/option.hpp"

namespace bytelane::cli {

// What the user gave. The typed getters throw Error, naming the option, on a bad value.
class Arguments {
 public:
  // Throws Error for a value that is no choice, and where one file would overwrite another.
  void add(const Option& option, std::vector<std::string> values);
  void remove(const std::string& key) { given_.erase(key); }

  [[nodiscard]] bool has(const std::string& key) const { return given_.contains(key); }
  [[nodiscard]] bool has(const std::string& key, const std::string& value) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& key) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::optional<int> integer(const std::string& key, int least) const;
  [[nodiscard]] std::optional<std::uint64_t> size_bytes(const std::string& key) const;
  [[nodiscard]] std::optional<Nanoseconds> duration(const std::string& key) const;
  // "0.8" or "80%".
  [[nodiscard]] std::optional<double> share(const std::string& key) const;
  // "25" (GB/s), "25GB/s" or "800MB/s".
  [[nodiscard]] std::optional<double> bytes_per_second(const std::string& key) const;
  // Empty only if the option was not given.
  [[nodiscard]] std::vector<int> number_list(const std::string& key) const;
  // The position of the value among the option's choices.
  template <typename Position = std::size_t>
  [[nodiscard]] std::optional<Position> choice(const std::string& key) const {
    return has(key) ? std::optional(static_cast<Position>(given_.at(key).choice)) : std::nullopt;
  }

  void forbid_together(const std::string& key, const std::string& other) const;
  // For a file that is read, where its option alone does not say so.
  void forbid_overwriting(const std::string& path) const;

  std::vector<std::string> command;  // after "--"

 private:
  struct Given {
    std::vector<std::string> values;
    FileUse file = FileUse::none;
    std::size_t choice = 0;
  };

  void check_file(const std::string& key, const std::string& path, FileUse use) const;

  std::map<std::string, Given> given_;
};

}  // namespace bytelane::cli
