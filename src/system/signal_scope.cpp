#include "system/signal_scope.hpp"

#include <algorithm>
#include <array>
#include <ctime>

namespace bytelane {
namespace {

constexpr std::array awaited_signals{SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGCHLD};

bool is_ignored(int number) {
  struct sigaction action {};
  sigaction(number, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

WriteErrorScope::WriteErrorScope()
    : old_pipe_action_(std::signal(SIGPIPE, SIG_IGN)),
      old_file_size_action_(std::signal(SIGXFSZ, SIG_IGN)) {}

void WriteErrorScope::restore() const noexcept {
  std::signal(SIGPIPE, old_pipe_action_);
  std::signal(SIGXFSZ, old_file_size_action_);
}

// With SIGCHLD ignored, exit statuses would be lost.
SignalScope::SignalScope() : old_child_action_(std::signal(SIGCHLD, SIG_DFL)) {
  getrlimit(RLIMIT_NOFILE, &old_descriptor_limit_);
  sigset_t held;
  sigemptyset(&held);
  for (const int number : awaited_signals) sigaddset(&held, number);
  if (is_ignored(SIGHUP)) sigdelset(&held, SIGHUP);  // nohup
  pthread_sigmask(SIG_BLOCK, &held, &old_mask_);
}

SignalScope::~SignalScope() {
  // A second Ctrl-C that came while results were printed must not change the exit status.
  const sigset_t held = held_signals();
  const timespec no_wait{};
  while (sigtimedwait(&held, nullptr, &no_wait) > 0) {
  }
  restore_signals();
}

sigset_t SignalScope::held_signals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigset_t held;
  sigemptyset(&held);
  for (const int number : awaited_signals) {
    if (sigismember(&blocked, number) == 1) sigaddset(&held, number);
  }
  return held;
}

bool SignalScope::stop_is_pending() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(awaited_signals, [&](int number) {
    return number != SIGCHLD && sigismember(&pending, number) == 1;
  });
}

void SignalScope::restore_in_child() const noexcept {
  setrlimit(RLIMIT_NOFILE, &old_descriptor_limit_);
  write_errors_.restore();
  restore_signals();
}

void SignalScope::restore_signals() const noexcept {
  std::signal(SIGCHLD, old_child_action_);
  pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

}  // namespace bytelane
