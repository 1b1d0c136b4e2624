#include "profile/agent/threads.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <threads.h>

#include <algorithm>
#include <ctime>
#include <new>

#include "profile/agent/interposed.hpp"
#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/agent/sample.hpp"

extern "C" void* __libc_stack_end;
extern "C" [[gnu::weak, gnu::visibility("default")]] char __libc_single_threaded;  // from 2.32

namespace bytelane::profile::agent {
namespace {

constexpr std::size_t signal_stack_bytes = 1U << 20U;

constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next_pthread_create(
    "pthread_create");
constinit Next<int(thrd_t*, thrd_start_t, void*)> next_thrd_create("thrd_create");
constinit Next<int(const stack_t*, stack_t*)> next_sigaltstack("sigaltstack");

pthread_key_t thread_end_key;
pthread_mutex_t spare_threads_lock = PTHREAD_MUTEX_INITIALIZER;
Thread* spare_threads = nullptr;
constinit std::atomic<Thread*> made_threads = nullptr;
KernelAction glibcs_action;

Thread* take_thread() {
  pthread_mutex_lock(&spare_threads_lock);
  Thread* spare = spare_threads;
  if (spare != nullptr) spare_threads = spare->next_spare;
  pthread_mutex_unlock(&spare_threads_lock);
  if (spare != nullptr) return spare;
  auto* memory =
      static_cast<std::byte*>(map_zeros(page_bytes + signal_stack_bytes + sizeof(Thread)));
  if (memory == nullptr) return nullptr;
  raw_call(SYS_mprotect, memory, page_bytes, PROT_NONE);
  auto* thread = new (memory + page_bytes + signal_stack_bytes) Thread;
  while (!made_threads.compare_exchange_weak(thread->next_made, thread)) {
  }
  return thread;
}

void give_back(Thread& thread) {
  pthread_mutex_lock(&spare_threads_lock);
  thread.next_spare = spare_threads;
  spare_threads = &thread;
  pthread_mutex_unlock(&spare_threads_lock);
}

void on_signal(int number, siginfo_t* info, void* context) {
  if (info->si_code == SI_TIMER) {
    take_sample(*info, *static_cast<ucontext_t*>(context));
  } else if (glibcs_action.handler == nullptr) {  // the default action, which ends the process
    swap_action(number, &glibcs_action);
    send_again(*info);
  } else if ((glibcs_action.flags & SA_SIGINFO) != 0) {
    glibcs_action.handler(number, info, context);
  }
}

// glibc sets its own handler, which ignores timers, when the first thread is created.
void put_handler_in_front() {
  const KernelAction current = swap_action(sample_signal, nullptr);
  if (current.handler == on_signal) return;
  glibcs_action = current;
  const KernelAction ours = action_for(on_signal, signal_bit(SIGSEGV) | signal_bit(SIGBUS));
  swap_action(sample_signal, &ours);
}

// The clock counts only ticks that interrupt the thread's user code. So the signal never meets a
// system call, and none of them ends early with EINTR.
void start_timer(Thread& thread, long first_nanoseconds = sample_period_nanoseconds / 4) {
  constexpr clockid_t own_user_time = -3;  // MAKE_THREAD_CPUCLOCK(0, CPUCLOCK_VIRT)
  if (thread.timer >= 0) return;
  sigevent event{};
  event.sigev_signo = sample_signal;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = thread.id;
  int timer = -1;
  if (raw_call(SYS_timer_create, own_user_time, &event, &timer) < 0) return;
  thread.timer = timer;
  const itimerspec times{{0, sample_period_nanoseconds}, {0, first_nanoseconds}};
  raw_call(SYS_timer_settime, timer, 0, &times, nullptr);
}

void stop_timer(Thread& thread) {
  const int timer = std::atomic_ref(thread.timer).exchange(-1);
  if (timer >= 0) raw_call(SYS_timer_delete, timer);
}

stack_t current_signal_stack() {
  stack_t stack{};
  raw_call(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

// An alternate stack that is a local array may have outlived its function, which does no harm until
// a signal comes.
bool can_take_signals(const Thread& thread, const stack_t& stack) {
  const auto start = reinterpret_cast<std::uint64_t>(stack.ss_sp);
  const std::size_t frame_bytes = std::max<std::size_t>(getauxval(AT_MINSIGSTKSZ), 3584);
  return stack.ss_size >= frame_bytes + 512 && !thread.is_on_own_stack(start);
}

// Signals go to the program's alternate stack if it has one, or else to ours, and never to a stack
// that may be nearly full.
void follow_signal_stack(Thread& thread, long first_nanoseconds = sample_period_nanoseconds / 4) {
  stack_t stack = current_signal_stack();
  if ((stack.ss_flags & SS_DISABLE) != 0) {
    stack = thread.signal_stack();
    if (raw_call(SYS_sigaltstack, &stack, nullptr) < 0) return;
  }
  if (can_take_signals(thread, stack)) start_timer(thread, first_nanoseconds);
}

void start_thread(Thread& thread, std::uint64_t stack_low, std::uint64_t stack_high) {
  thread.stack_low = stack_low;
  thread.stack_high = stack_high;
  thread.id = static_cast<std::int32_t>(raw_call(SYS_gettid));
  thread.preemptions = 0;
  thread.user_microseconds = 0;
  this_thread = &thread;
  follow_signal_stack(thread);
}

void end_thread(void* state) {
  Thread& thread = *static_cast<Thread*>(state);
  if (process.is_sandboxed) return;
  stop_own_timer();
  this_thread = &no_thread;
  const stack_t none{.ss_flags = SS_DISABLE};
  const bool is_ours = current_signal_stack().ss_sp == thread.signal_stack().ss_sp;
  if (!is_ours || raw_call(SYS_sigaltstack, &none, nullptr) == 0) give_back(thread);
}

void* run_thread(void* state) {
  Thread& thread = *static_cast<Thread*>(state);
  pthread_setspecific(thread_end_key, &thread);
  // The stack's size includes the thread's descriptor, which is at its top, and its TLS.
  const auto top = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
  start_thread(thread, pthread_self() + page_bytes - thread.stack_high, top);
  return thread.routine(thread.argument);
}

// `create` makes a thread that calls run_thread with the state, and returns 0 if it did.
template <typename Create>
int create_sampled(Thread& thread, const pthread_attr_t* attributes, Create create) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(attributes == nullptr ? &defaults : attributes, &stack_bytes);
  pthread_attr_destroy(&defaults);
  thread.stack_high = stack_bytes;  // until the thread knows where its stack is
  const int error = create();
  if (error != 0) give_back(thread);
  put_handler_in_front();
  return error;
}

// An int and a pointer are returned in the same register, so C11's routines can pass for POSIX's.
template <typename Wanted, typename Function>
Wanted* as(Function* function) {
  return reinterpret_cast<Wanted*>(reinterpret_cast<void (*)()>(function));
}

Thread* thread_to_run(void* (*routine)(void*), void* argument) {
  start_process_once();  // other libraries' constructors run before ours
  Thread* thread = process.is_sampled() ? take_thread() : nullptr;
  if (thread == nullptr) return nullptr;
  thread->routine = routine;
  thread->argument = argument;
  return thread;
}

}  // namespace

stack_t Thread::signal_stack() {
  return {.ss_sp = reinterpret_cast<std::byte*>(this) - signal_stack_bytes,
          .ss_size = signal_stack_bytes};
}

std::span<const std::byte> Thread::stack_from(std::uint64_t stack_pointer,
                                              std::size_t most_bytes) const {
  // A coroutine's stack may end at the next page.
  const std::uint64_t end =
      is_on_own_stack(stack_pointer) ? stack_high : (stack_pointer | (page_bytes - 1)) + 1;
  return {reinterpret_cast<const std::byte*>(stack_pointer),
          std::min<std::size_t>(most_bytes, end - stack_pointer)};
}

void find_thread_functions() {
  next_pthread_create.find();
  next_thrd_create.find();
  next_sigaltstack.find();
}

void keep_handler_in_front() {
  const bool has_threads = &__libc_single_threaded != nullptr && __libc_single_threaded == 0;
  if (has_threads && (glibcs_action.flags & SA_SIGINFO) == 0) put_handler_in_front();
}

void start_main_thread() {
  Thread* thread = take_thread();
  if (thread == nullptr || pthread_key_create(&thread_end_key, end_thread) != 0) return;
  put_handler_in_front();
  const std::uint64_t signals = signal_bit(sample_signal);
  raw_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, nullptr, sizeof signals);
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  const auto top = reinterpret_cast<std::uint64_t>(__libc_stack_end);
  start_thread(*thread, top - std::min<std::uint64_t>(limit.rlim_cur, 128U << 20U), top);
}

void restart_thread_after_fork() {
  pthread_mutex_init(&spare_threads_lock, nullptr);
  spare_threads = nullptr;
  Thread& thread = *this_thread;
  made_threads = nullptr;
  if (&thread == &no_thread) return;
  thread.next_made = nullptr;
  made_threads = &thread;
  thread.id = static_cast<std::int32_t>(raw_call(SYS_gettid));
  thread.timer = -1;
  thread.preemptions = 0;
  thread.user_microseconds = 0;
  // A child that is about to exec may reset every handler behind glibc's back. Leave it time to.
  follow_signal_stack(thread, 5 * sample_period_nanoseconds);
}

void stop_own_timer() { stop_timer(*this_thread); }

void stop_all_timers() {
  for (Thread* thread = made_threads; thread != nullptr; thread = thread->next_made) {
    stop_timer(*thread);
  }
}

BYTELANE_INTERPOSED int pthread_create(pthread_t* id, const pthread_attr_t* attributes,
                                       void* (*routine)(void*), void* argument) noexcept {
  Thread* thread = thread_to_run(routine, argument);
  if (thread == nullptr) return next_pthread_create(id, attributes, routine, argument);
  return create_sampled(*thread, attributes,
                        [&] { return next_pthread_create(id, attributes, run_thread, thread); });
}

BYTELANE_INTERPOSED int thrd_create(thrd_t* id, thrd_start_t routine, void* argument) {
  Thread* thread = thread_to_run(as<void*(void*)>(routine), argument);
  if (thread == nullptr) return next_thrd_create(id, routine, argument);
  return create_sampled(*thread, nullptr,
                        [&] { return next_thrd_create(id, as<int(void*)>(run_thread), thread); });
}

// To the program, our signal stack looks like no alternate stack at all.
BYTELANE_INTERPOSED int sigaltstack(const stack_t* stack, stack_t* before) noexcept {
  Thread& thread = *this_thread;
  if (&thread == &no_thread) return next_sigaltstack(stack, before);
  // A child of vfork runs on its parent's thread state.
  const bool is_changed =
      stack != nullptr && process.is_sampled() && raw_call(SYS_gettid) == thread.id;
  if (is_changed) {
    stop_own_timer();
    keep_samples_off_handlers();
  }
  const int result = next_sigaltstack(stack, before);
  if (result == 0 && before != nullptr && before->ss_sp == thread.signal_stack().ss_sp) {
    *before = {.ss_flags = SS_DISABLE};
  }
  if (is_changed) follow_signal_stack(thread);
  return result;
}

}  // namespace bytelane::profile::agent
