// Usage: old_kernel COMMAND...
// Runs a command as if on Linux 3.10 for x86-64: later system calls, flags and perf_event_attr
// fields are refused. Says on stderr how many perf calls were. Exits 77 where that cannot be
// arranged.
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <future>
#include <iostream>
#include <thread>

namespace {

constexpr unsigned last_old_call = 313;   // finit_module
constexpr unsigned last_old_advice = 17;  // MADV_DODUMP
constexpr unsigned old_attribute_bits = 23;
#ifdef __x86_64__
constexpr bool knows_call_numbers = true;
#else
constexpr bool knows_call_numbers = false;
#endif

int old_perf_error(const seccomp_notif& call) {
  perf_event_attr attributes{};
  const iovec local{&attributes, PERF_ATTR_SIZE_VER0};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the command
  const iovec remote{reinterpret_cast<void*>(call.data.args[0]), PERF_ATTR_SIZE_VER0};
  if (process_vm_readv(static_cast<pid_t>(call.pid), &local, 1, &remote, 1, 0) < 0) return EFAULT;
  std::uint64_t flags = 0;
  std::memcpy(
      &flags,
      reinterpret_cast<const char*>(&attributes) + offsetof(perf_event_attr, read_format) + 8,
      sizeof flags);
  if (attributes.size > PERF_ATTR_SIZE_VER3) return E2BIG;
  if (call.data.args[4] >= PERF_FLAG_FD_CLOEXEC || flags >> old_attribute_bits != 0 ||
      attributes.read_format > 15 ||
      (attributes.inherit != 0 && (attributes.read_format & PERF_FORMAT_GROUP) != 0)) {
    return EINVAL;
  }
  return attributes.type == PERF_TYPE_SOFTWARE && attributes.config >= PERF_COUNT_SW_DUMMY ? ENOENT
                                                                                           : 0;
}

// Returns the descriptor on which perf calls are announced. Only this thread and its children are
// bound.
int install_filter() {
  auto code = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, last_old_call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args) + 16),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, last_old_advice, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{code.size(), code.data()};
  if (!knows_call_numbers || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
}

void answer_perf_calls(int listener, std::atomic<int>& refused) {
  if (listener < 0) return;
  while (true) {
    seccomp_notif call{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    const int error = old_perf_error(call);
    if (error != 0) ++refused;
    seccomp_notif_resp answer{.id = call.id, .error = -error};
    if (error == 0) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  std::atomic<int> refused = 0;
  std::promise<int> announced;
  std::thread([&, listener = announced.get_future()]() mutable {
    answer_perf_calls(listener.get(), refused);
  }).detach();
  const int listener = install_filter();
  announced.set_value(listener);
  if (listener < 0) _exit(77);
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[1], argv + 1);
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::cerr << "old_kernel: refused " << refused << " perf calls\n";
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
