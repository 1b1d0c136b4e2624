#pragma once

#include <sys/resource.h>

#include <csignal>

namespace bytelane {

// While it lives, a closed pipe or a file-size limit is an error code, not a fatal signal.
class WriteErrorScope {
 public:
  WriteErrorScope();
  WriteErrorScope(const WriteErrorScope&) = delete;
  WriteErrorScope& operator=(const WriteErrorScope&) = delete;
  ~WriteErrorScope() { restore(); }

  void restore() const noexcept;

 private:
  sighandler_t old_pipe_action_;
  sighandler_t old_file_size_action_;
};

// While it lives, requests to stop and a child's end wait for Kernel::wait_until instead of acting,
// and failed writes are error codes. It remembers how the process was started.
class SignalScope {
 public:
  SignalScope();
  SignalScope(const SignalScope&) = delete;
  SignalScope& operator=(const SignalScope&) = delete;
  ~SignalScope();

  // The signals that a scope holds back now; empty outside one.
  [[nodiscard]] static sigset_t held_signals();
  [[nodiscard]] static bool stop_is_pending();

  // Puts back the signal state and the descriptor limit, so that a measured command starts as it
  // would have without us. Safe between fork and exec.
  void restore_in_child() const noexcept;

 private:
  void restore_signals() const noexcept;

  WriteErrorScope write_errors_;
  sigset_t old_mask_{};
  sighandler_t old_child_action_;
  rlimit old_descriptor_limit_{};
};

}  // namespace bytelane
