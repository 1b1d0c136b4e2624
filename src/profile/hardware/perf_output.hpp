#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/piped_process.hpp"

namespace bytelane::profile {

// Runs a perf command and reads its output by lines. Its stderr is kept apart, since it would land
// in the middle of a line. debuginfod is turned off.
class PerfOutput {
 public:
  explicit PerfOutput(const std::vector<std::string>& arguments);

  // None at the end. Throws Error there if perf is missing or has failed.
  [[nodiscard]] std::optional<std::string> next_line();
  // All that is left, for a command that prints little.
  [[nodiscard]] std::string rest();

 private:
  [[nodiscard]] std::optional<std::string> take_line();
  void check_ending(const std::string& status);

  std::string end_mark_;  // random, so that no name in the recording can imitate it
  PipedProcess process_;
  std::string buffer_;
  std::size_t start_ = 0;  // of what is unread
  bool has_ended_ = false;
};

}  // namespace bytelane::profile
