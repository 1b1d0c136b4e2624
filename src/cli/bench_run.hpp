#pragma once

#include <string>

#include "bench/bench.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "system/signal_scope.hpp"

namespace bytelane::cli {

// A bench on the allowed CPUs, with what a command needs around it: Ctrl-C held back, the current
// step on a terminal's stderr, and the output.
class BenchRun {
 public:
  BenchRun(const Arguments& arguments, const Environment& environment, const Effort& effort = {});
  BenchRun(const BenchRun&) = delete;
  BenchRun& operator=(const BenchRun&) = delete;
  ~BenchRun() { clear_progress(); }

  [[nodiscard]] Bench& bench() { return bench_; }
  [[nodiscard]] const SignalScope& signals() const { return signals_; }
  [[nodiscard]] const Style& style() const { return output_.style(); }
  // Prints the results. Returns `status`, unless a signal stopped the bench. CSV has no place for
  // the findings, so they then go to stderr.
  [[nodiscard]] int finish(const std::string& results, const std::vector<Finding>& findings,
                           int status = exit_status::done);

 private:
  void show(const std::string& step);
  void clear_progress() noexcept;

  Machine machine_;
  Output output_;
  SignalScope signals_;
  int error_descriptor_;
  bool shares_terminal_;  // with a command, whose output must not be overwritten
  bool is_showing_ = false;
  Bench bench_;
};

}  // namespace bytelane::cli
