#include "system/piped_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "system/child_process.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_helper_bytes = std::size_t{16} << 20U;

// Returns errno, or 0.
int spawn_writing_to(int descriptor, char* const* arguments, pid_t& id) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, descriptor, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, descriptor, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

}  // namespace

PipedProcess::PipedProcess(std::vector<std::string> command) {
  const auto arguments = argument_pointers(command);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("cannot make a pipe", errno);
  output_ = FileDescriptor(ends[0]);
  const FileDescriptor its_end(ends[1]);
  const int error = spawn_writing_to(its_end.number(), arguments.data(), id_);
  if (error == ENOENT) throw unavailable({command[0] + " is not installed"});
  if (error != 0) throw unavailable({command[0] + " cannot be run: " + errno_text(error)});
}

// One that hangs inside a driver cannot even be killed, so the wait has an end.
PipedProcess::~PipedProcess() {
  for (const int signal : {SIGTERM, SIGKILL}) {
    kill(-id_, signal);
    for (int attempt = 0; attempt < 500; ++attempt) {
      if (waitpid(id_, nullptr, WNOHANG) != 0) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
}

std::string PipedProcess::read(Nanoseconds patience) {
  auto milliseconds = static_cast<int>(
      std::chrono::ceil<std::chrono::milliseconds>(std::max(patience, Nanoseconds{})).count());
  std::string text;
  pollfd watched{.fd = output_.number(), .events = POLLIN};
  while (!has_finished() && text.size() < most_helper_bytes &&
         poll(&watched, 1, std::exchange(milliseconds, 0)) > 0) {
    std::array<char, 4096> buffer{};
    const ssize_t count = ::read(output_.number(), buffer.data(), buffer.size());
    if (count > 0) {
      text.append(buffer.data(), static_cast<std::size_t>(count));
    } else {
      output_.close();
    }
  }
  return text;
}

std::string output_of(const std::vector<std::string>& command, Nanoseconds patience) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + patience;
  PipedProcess process(command);
  std::string text;
  while (!process.has_finished()) {
    if (Clock::now() >= deadline || text.size() >= most_helper_bytes) {
      throw unavailable({fmt::format("{} did not finish within {}", command[0],
                                     format_seconds(to_seconds(patience)))});
    }
    text += process.read(deadline - Clock::now());
  }
  return text;
}

}  // namespace bytelane
