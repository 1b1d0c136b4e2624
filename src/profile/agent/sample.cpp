#include "profile/agent/sample.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <array>
#include <cstring>
#include <utility>

#include "profile/agent/burst.hpp"
#include "profile/agent/fault_guard.hpp"
#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/agent/threads.hpp"

asm(R"(
  .pushsection .text
  .type bytelane_call_on_stack, @function
bytelane_call_on_stack:
  push %rbp
  mov %rsp, %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  ret
  .popsection
)");
extern "C" [[gnu::visibility("hidden")]] void bytelane_call_on_stack(void* argument,
                                                                     void (*function)(void*),
                                                                     void* stack_top);

namespace bytelane::profile::agent {
namespace {

// Zeroed memory is a valid Workspace. There is one for each CPU, so threads add no memory.
struct Workspace {
  x86::Interpreter interpreter;
  ReadableMemory readable;
};

struct WorkspaceSlot {
  std::atomic<bool> is_taken = false;
  Workspace* workspace = nullptr;
};

constinit std::array<WorkspaceSlot, 256> workspace_slots;

WorkspaceSlot* take_workspace(int cpu) {
  for (std::size_t attempt = 0; attempt < 4; ++attempt) {
    WorkspaceSlot& slot =
        workspace_slots[(static_cast<std::size_t>(cpu) + attempt) % workspace_slots.size()];
    if (slot.is_taken.exchange(true)) continue;
    if (slot.workspace == nullptr) {
      slot.workspace = static_cast<Workspace*>(map_zeros(sizeof(Workspace)));
    }
    if (slot.workspace != nullptr) return &slot;
    slot.is_taken = false;
  }
  return nullptr;
}

x86::Registers registers_of(const ucontext_t& context) {
  constexpr std::array order{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                             REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                             REG_R12, REG_R13, REG_R14, REG_R15};
  const auto value_of = [&](int name) {
    return static_cast<std::uint64_t>(context.uc_mcontext.gregs[name]);
  };
  x86::Registers registers{.ip = value_of(REG_RIP),
                           .flags = value_of(REG_EFL),
                           .fs_base = reinterpret_cast<std::uint64_t>(__builtin_thread_pointer())};
  for (std::size_t at = 0; at < order.size(); ++at) registers.general[at] = value_of(order[at]);

  const auto* state = reinterpret_cast<const std::byte*>(context.uc_mcontext.fpregs);
  if (state == nullptr) return registers;
  constexpr std::size_t legacy_bytes = 512;
  _fpx_sw_bytes layout{};  // the kernel's note at the end of the legacy part
  std::memcpy(&layout, state + legacy_bytes - sizeof layout, sizeof layout);
  registers.xsave = {state, layout.magic1 == FP_XSTATE_MAGIC1 ? layout.xstate_size : legacy_bytes};
  return registers;
}

// What has changed since the thread's last burst.
struct Usage {
  bool was_preempted = false;
  std::uint64_t user_microseconds = 0;
};

Usage new_usage(Thread& thread) {
  rusage usage{};
  raw_call(SYS_getrusage, RUSAGE_THREAD, &usage);
  const auto microseconds =
      static_cast<std::uint64_t>((usage.ru_utime.tv_sec * 1'000'000) + usage.ru_utime.tv_usec);
  return {std::exchange(thread.preemptions, usage.ru_nivcsw) != usage.ru_nivcsw,
          microseconds - std::exchange(thread.user_microseconds, microseconds)};
}

struct Interruption {
  std::uint32_t periods;
  const ucontext_t* context;
};

void look_ahead(const Interruption& interruption, Workspace& workspace, int cpu) {
  Thread& thread = *this_thread;
  const x86::Registers registers = registers_of(*interruption.context);
  struct Work {
    Burst burst;
    std::size_t stack_bytes;
    std::array<std::byte, 2048> stack;
  } work{Burst(workspace.interpreter, workspace.readable, registers)};
  const Usage usage = new_usage(thread);
  run_guarded(
      [](void* argument) {
        Work& guarded = *static_cast<Work*>(argument);
        const auto stack =
            this_thread->stack_from(guarded.burst.stack_pointer(), guarded.stack.size());
        std::memcpy(guarded.stack.data(), stack.data(), stack.size());
        guarded.stack_bytes = stack.size();
        guarded.burst.run();
      },
      &work);

  SampleRecord record = work.burst.finish();
  record.frame = {registers.ip, registers.general[4], registers.general[5]};
  record.stack_top = thread.is_on_own_stack(registers.general[4]) ? thread.stack_high : 0;
  record.has_burst = 1;
  record.time_ticks = now_ticks();
  record.periods = interruption.periods;
  record.thread = thread.id;
  record.cpu = cpu;
  record.was_preempted = usage.was_preempted ? 1 : 0;
  record.user_microseconds = static_cast<std::uint32_t>(usage.user_microseconds);
  process.send(RecordKind::sample,
               {bytes_of(record), std::as_bytes(work.burst.sites()),
                std::as_bytes(work.burst.lines()), std::span(work.stack).first(work.stack_bytes)});
}

void sample_with_burst(const Interruption& interruption) {
  // A fault in the burst must be handled on our stack, and must not be blocked. Returning from the
  // signal undoes both changes.
  const stack_t own = this_thread->signal_stack();
  if (interruption.context->uc_stack.ss_sp != own.ss_sp) raw_call(SYS_sigaltstack, &own, nullptr);
  const std::uint64_t faults = signal_bit(SIGSEGV) | signal_bit(SIGBUS);
  if ((interruption.context->uc_sigmask.__val[0] & faults) != 0) {
    raw_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, nullptr, sizeof faults);
  }
  const int cpu = sched_getcpu();
  if (WorkspaceSlot* slot = take_workspace(cpu)) {
    look_ahead(interruption, *slot->workspace, cpu);
    slot->is_taken = false;
  }
}

// After a long burst, samples skip their bursts until the overhead is back within its budget.
[[gnu::noinline]] void sample_within_allowance(void* argument) {
  constexpr std::uint64_t allowed_microseconds = 36;   // in each period of 4,000
  constexpr std::uint64_t longest_microseconds = 600;  // any more was spent waiting for the CPU
  const auto& interruption = *static_cast<const Interruption*>(argument);
  Thread& thread = *this_thread;
  const std::uint64_t start = now_ticks();
  const std::uint64_t allowance = process.ticks_in(allowed_microseconds) * interruption.periods;
  thread.debt_ticks -= std::min(thread.debt_ticks, allowance);
  if (thread.debt_ticks <= allowance) {
    sample_with_burst(interruption);
  } else {
    const auto ip = static_cast<std::uint64_t>(interruption.context->uc_mcontext.gregs[REG_RIP]);
    const SampleRecord record{.frame = {ip}, .periods = interruption.periods, .thread = thread.id};
    process.send(RecordKind::sample, {bytes_of(record)});
  }
  const std::uint64_t ticks = now_ticks() - start;
  thread.debt_ticks += std::min(ticks, process.ticks_in(longest_microseconds));
  process.ring->own_ticks.fetch_add(ticks, std::memory_order_relaxed);
}

}  // namespace

void take_sample(const siginfo_t& info, ucontext_t& context) {
  if (this_thread == &no_thread || process.is_sandboxed) return;
  if (!process.is_sampled()) {
    stop_own_timer();
    return;
  }
  Interruption interruption{1 + static_cast<std::uint32_t>(info.si_overrun), &context};
  const stack_t own = this_thread->signal_stack();
  auto* const bottom = static_cast<std::byte*>(own.ss_sp);
  const auto is_on_own = [&](std::uint64_t address) {
    return address - reinterpret_cast<std::uint64_t>(bottom) < own.ss_size;
  };
  // A handler of the program's may be running there, and have left little room.
  if (is_on_own(static_cast<std::uint64_t>(context.uc_mcontext.gregs[REG_RSP]))) return;
  if (is_on_own(reinterpret_cast<std::uint64_t>(&interruption))) {
    sample_within_allowance(&interruption);
  } else {
    bytelane_call_on_stack(&interruption, sample_within_allowance, bottom + own.ss_size);
  }
}

void free_workspaces_after_fork() {
  for (WorkspaceSlot& slot : workspace_slots) {
    // One that another thread was using is in no known state.
    if (slot.is_taken.exchange(false)) slot.workspace = nullptr;
  }
}

}  // namespace bytelane::profile::agent
