// Wrappers for the calls that could interfere with a burst: fault handlers, mappings and sandboxes.
#include "profile/agent/interposed.hpp"

#include <linux/magic.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "profile/agent/allocations.hpp"
#include "profile/agent/fault_guard.hpp"
#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/agent/readable_memory.hpp"
#include "profile/agent/threads.hpp"

namespace bytelane::profile::agent {
namespace {

constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<sighandler_t(int, sighandler_t)> next_signal("signal");
constinit Next<void*(void*, std::size_t, int, int, int, off_t)> next_mmap("mmap");
constinit Next<int(void*, std::size_t)> next_munmap("munmap");
constinit Next<int(void*)> next_dlclose("dlclose");
constinit std::atomic<bool> are_found = false;
constinit std::atomic<bool> has_own_signal_stack = false;

std::optional<BurstPause> pause_if(bool is_needed) {
  return is_needed ? std::optional<BurstPause>(std::in_place) : std::nullopt;
}

bool is_fault_signal(long number) { return number == SIGSEGV || number == SIGBUS; }

// A handler with SA_NODEFER expects to be left by a jump, which would leave our signal blocked.
bool must_block_samples(std::uint64_t flags) {
  return has_own_signal_stack && (flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK;
}

bool may_be_device(long descriptor) {
  constexpr std::array<long, 6> drivers_file_systems{SYSFS_MAGIC,         PROC_SUPER_MAGIC,
                                                     DEBUGFS_MAGIC,       TRACEFS_MAGIC,
                                                     ANON_INODE_FS_MAGIC, DMA_BUF_MAGIC};
  struct stat file {};
  struct statfs system {};
  return raw_call(SYS_fstat, descriptor, &file) < 0 || !S_ISREG(file.st_mode) ||
         raw_call(SYS_fstatfs, descriptor, &system) < 0 ||
         std::ranges::count(drivers_file_systems, system.f_type) > 0;
}

// A device may be mapped where ordinary memory was when a burst last looked.
std::optional<BurstPause> pause_to_map(long flags, long descriptor, bool& is_device) {
  const bool is_file = (flags & MAP_ANONYMOUS) == 0 && process.is_sampled();
  if (is_file) note_file_mapped();
  is_device = is_file && may_be_device(descriptor);
  return pause_if(is_device);
}

long with_errno(long result) {
  if (result >= 0 || result < -4095) return result;
  errno = static_cast<int>(-result);
  return -1;
}

// A seccomp filter may kill the process for any of our system calls, and PR_SET_TSC for reading the
// clock.
bool enters_sandbox(long number, long first, long second, long third) {
  if (number == SYS_prctl) return first == PR_SET_SECCOMP || (first == PR_SET_TSC && second != 1);
  // libseccomp asks what the kernel can do with calls that must fail.
  return number == SYS_seccomp && ((first == SECCOMP_SET_MODE_STRICT && second == 0) ||
                                   (first == SECCOMP_SET_MODE_FILTER && third != 0));
}

[[gnu::noinline]] long watched_call(long number, long a, long b, long c, long d, long e, long f) {
  if (enters_sandbox(number, a, b, c) && process.is_sampled()) {
    const BurstPause pause;
    stop_all_timers();
    process.is_sandboxed = true;
    if (char* path = std::getenv(ring_variable)) *path = '\0';  // a filter outlasts exec
    ++process.ring->sandboxed_processes;
  }
  bool is_device = false;
  const auto pause = number == SYS_mmap
                         ? pause_to_map(d, e, is_device)
                         : pause_if(number == SYS_rt_sigaction && is_fault_signal(a));
  if (is_device) note_device_mapped();
  return with_errno(raw_call(number, a, b, c, d, e, f));
}

}  // namespace

void find_interposed_functions() {
  next_sigaction.find();
  next_signal.find();
  next_mmap.find();
  next_munmap.find();
  next_dlclose.find();
  are_found = true;
}

void keep_samples_off_handlers() {
  if (has_own_signal_stack.exchange(true)) return;
  const BurstPause pause;
  for (int number = 1; number < NSIG; ++number) {
    KernelAction action = swap_action(number, nullptr);
    if (!must_block_samples(action.flags)) continue;
    action.mask |= signal_bit(sample_signal);
    swap_action(number, &action);
  }
}

// The loader may put the next library in its place, by calls that we do not see.
BYTELANE_INTERPOSED int dlclose(void* library) noexcept {
  const int result = next_dlclose(library);
  note_file_mapped();
  return result;
}

BYTELANE_INTERPOSED int sigaction(int number, const struct sigaction* action,
                                  struct sigaction* before) noexcept {
  if (!process.is_started) return next_sigaction(number, action, before);
  const auto pause = pause_if(is_fault_signal(number));
  struct sigaction masked {};
  if (action != nullptr && must_block_samples(static_cast<unsigned>(action->sa_flags))) {
    masked = *action;
    masked.sa_mask.__val[0] |= signal_bit(sample_signal);
    action = &masked;
  }
  const int result = next_sigaction(number, action, before);
  if (result == 0 && before != nullptr) before->sa_mask.__val[0] &= ~signal_bit(sample_signal);
  return result;
}

BYTELANE_INTERPOSED sighandler_t signal(int number, sighandler_t handler) noexcept {
  const auto pause = pause_if(is_fault_signal(number));
  return next_signal(number, handler);
}

// An allocator may call this while dlsym, which allocates, is still looking up the real mmap.
BYTELANE_INTERPOSED void* stand_in_for_mmap(void* wanted, std::size_t bytes, int rights, int flags,
                                            int descriptor, off_t offset) asm("mmap");
void* stand_in_for_mmap(void* wanted, std::size_t bytes, int rights, int flags, int descriptor,
                        off_t offset) {
  if (!are_found) {
    return reinterpret_cast<void*>(
        with_errno(raw_call(SYS_mmap, wanted, bytes, rights, flags, descriptor, offset)));
  }
  bool is_device = false;
  const auto pause = pause_to_map(flags, descriptor, is_device);
  if (is_device) note_device_mapped();
  void* address = next_mmap(wanted, bytes, rights, flags, descriptor, offset);
  if (address != MAP_FAILED) note_mapping(address, bytes);
  return address;
}

BYTELANE_INTERPOSED [[gnu::alias("mmap")]] void* mmap64(void* wanted, std::size_t bytes, int rights,
                                                        int flags, int descriptor,
                                                        off64_t offset) noexcept;

BYTELANE_INTERPOSED int munmap(void* address, std::size_t bytes) noexcept {
  if (!are_found) return static_cast<int>(with_errno(raw_call(SYS_munmap, address, bytes)));
  note_unmapping(address, bytes);
  return next_munmap(address, bytes);
}

// These two are variadic in libc, which on x86-64 makes no difference to integers.
BYTELANE_INTERPOSED long stand_in_for_syscall(long number, long a, long b, long c, long d, long e,
                                              long f) asm("syscall");
long stand_in_for_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number == SYS_mmap || number == SYS_rt_sigaction || number == SYS_prctl ||
      number == SYS_seccomp) {
    return watched_call(number, a, b, c, d, e, f);
  }
  return with_errno(raw_call_of_words(number, a, b, c, d, e, f));
}

BYTELANE_INTERPOSED int stand_in_for_prctl(int option, long a, long b, long c, long d) asm("prctl");
int stand_in_for_prctl(int option, long a, long b, long c, long d) {
  return static_cast<int>(watched_call(SYS_prctl, option, a, b, c, d, 0));
}

}  // namespace bytelane::profile::agent
