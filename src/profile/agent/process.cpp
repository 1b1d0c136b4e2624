#include "profile/agent/process.hpp"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "profile/agent/allocations.hpp"
#include "profile/agent/fault_guard.hpp"
#include "profile/agent/interposed.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/agent/readable_memory.hpp"
#include "profile/agent/sample.hpp"
#include "profile/agent/threads.hpp"
#include "profile/lookahead/runtimes.hpp"

namespace bytelane::profile::agent {
namespace {

// The path is one of bytelane's descriptors under /proc. A daemon may outlive bytelane, and the
// path then name another process's file.
Ring* map_ring(const char* path) {
  std::array<char, 64> target{};
  raw_call(SYS_readlink, path, target.data(), target.size() - 1);
  if (std::string_view(target.data()).find(ring_file_name) == std::string_view::npos)
    return nullptr;
  const long file = raw_call(SYS_open, path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  const long address =
      raw_call(SYS_mmap, 0, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  raw_call(SYS_close, file);
  return address < 0 ? nullptr : reinterpret_cast<Ring*>(address);
}

int has_own_runtime(dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
  if (is_sanitizer_library(library->dlpi_name)) return 1;
  for (const ElfW(Phdr) & segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    const auto* bytes = reinterpret_cast<const char*>(library->dlpi_addr + segment.p_vaddr);
    if (segment.p_type == PT_NOTE && has_go_note({bytes, segment.p_memsz})) return 1;
  }
  return 0;
}

// Sanitizers and Go manage signals and stacks themselves. A failed dlsym would leave an error for
// the program's next dlerror, so a sanitizer is detected by a weak reference to one of its
// functions.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char*);

bool is_safe_to_sample() {
  return __sanitizer_set_report_path == nullptr && dl_iterate_phdr(has_own_runtime, nullptr) == 0;
}

void announce(std::uint32_t forked_from) {
  process.serial = process.ring->last_serial.fetch_add(1) + 1;
  // Its id as bytelane's /proc has it, which in a PID namespace is not what getpid says.
  std::array<char, 16> digits{};
  raw_call(SYS_readlink, "/proc/self", digits.data(), digits.size());
  StartRecord record{static_cast<std::int32_t>(raw_call(SYS_getpid)), forked_from};
  std::from_chars(digits.begin(), digits.end(), record.process_id);
  process.send(RecordKind::start, {bytes_of(record)});
}

void after_fork_in_child() {
  if (!process.is_sampled()) return;
  announce(process.serial);
  reset_fault_guard_after_fork();
  free_workspaces_after_fork();
  restart_thread_after_fork();
}

void start_process() {
  // Later, dlsym could wait for the loader's lock, or free the text that dlerror is writing.
  find_allocation_functions();
  find_thread_functions();
  find_interposed_functions();
  const char* path = std::getenv(ring_variable);
  if (path == nullptr || *path == '\0' || !is_safe_to_sample()) return;
  process.ring = map_ring(path);
  if (process.ring == nullptr || process.ring->is_closed || !start_noting_allocations()) return;
  announce(0);
  send_maps();
  reset_fault_guard_after_fork();
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  process.is_started = true;
  start_main_thread();
}

[[gnu::constructor]] void at_load() { start_process_once(); }

[[gnu::destructor]] void at_exit() {
  if (process.is_sampled()) process.send(RecordKind::end, {});
}

}  // namespace

void start_process_once() {
  static constinit std::atomic<bool> was_tried = false;
  if (was_tried.exchange(true)) return;
  const int error = errno;
  start_process();
  errno = error;
}

}  // namespace bytelane::profile::agent

// Without this, a program that links AddressSanitizer's library refuses to start behind ours.
BYTELANE_INTERPOSED const char* __asan_default_options() { return "verify_asan_link_order=0"; }
