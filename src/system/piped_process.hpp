#pragma once

#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "system/file.hpp"

namespace bytelane {

// A helper program whose stdout and stderr we read. Ctrl-C does not reach it; it ends with us.
class PipedProcess {
 public:
  // Throws Error if the program cannot be started.
  explicit PipedProcess(std::vector<std::string> command);
  PipedProcess(const PipedProcess&) = delete;
  PipedProcess& operator=(const PipedProcess&) = delete;
  ~PipedProcess();

  // What it has written since the last call. Waits up to `patience` if that is nothing.
  [[nodiscard]] std::string read(Nanoseconds patience);
  [[nodiscard]] bool has_finished() const { return !output_.is_open(); }

 private:
  int id_ = -1;
  FileDescriptor output_;
};

// Runs a helper to its end. Throws Error if that takes longer than `patience`.
[[nodiscard]] std::string output_of(const std::vector<std::string>& command, Nanoseconds patience);

}  // namespace bytelane
