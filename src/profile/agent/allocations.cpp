#include "profile/agent/allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/agent/threads.hpp"

namespace bytelane::profile::agent {
namespace {

constexpr std::size_t least_noted_mapping_bytes = 64U << 10U;

// A bit for each 16 bytes of address, set where a recorded block starts, so that free() can tell at
// once. Addresses 4 GiB apart share a bit; bytelane drops a block that a newer one overlaps.
constexpr std::size_t mark_words = (std::size_t{4} << 30U) / 16 / 64;
constinit std::uint64_t no_marks = 0;
constinit std::uint64_t* marks = &no_marks;
constinit std::size_t mark_index_mask = 0;

std::atomic_ref<std::uint64_t> mark_word(const void* block) {
  return std::atomic_ref(marks[(reinterpret_cast<std::uint64_t>(block) / 1024) & mark_index_mask]);
}
std::uint64_t mark_bit(const void* block) {
  return 1ULL << (reinterpret_cast<std::uint64_t>(block) / 16 % 64);
}
bool is_marked(const void* block) {
  return (mark_word(block).load(std::memory_order_relaxed) & mark_bit(block)) != 0;
}

// A token bucket for the whole process: one recorded block every 500 microseconds, with room for
// 2,000.
bool is_over_budget(std::uint64_t now) {
  static constinit std::atomic<std::uint64_t> paid_until_ticks = 0;
  const std::uint64_t price = process.ticks_in(500);
  const std::uint64_t paid_until = std::max(paid_until_ticks.load(std::memory_order_relaxed), now);
  const bool is_over = paid_until > now + (2000 * price);
  if (!is_over) paid_until_ticks.store(paid_until + price, std::memory_order_relaxed);
  return is_over || process.ring->is_half_full();
}

// bytelane does the unwinding, from a copy of the stack; the program pays only for the copy.
[[gnu::noinline]] bool send_allocation(AllocationRecord record, std::size_t stack_bytes) {
  const auto* frame = static_cast<const std::uint64_t*>(__builtin_frame_address(0));
  record.frame = {.ip = reinterpret_cast<std::uint64_t>(__builtin_return_address(0)) - 1,
                  .stack_pointer = reinterpret_cast<std::uint64_t>(frame + 2),
                  .frame_pointer = frame[0]};
  return process.send(
      RecordKind::allocation,
      {bytes_of(record), this_thread->stack_from(record.frame.stack_pointer, stack_bytes)});
}

[[gnu::noinline]] void* note_block(void* block, std::size_t bytes, std::size_t kind) {
  AllocationSampler& sampler = this_thread->allocations;
  if (this_thread == &no_thread || !process.is_sampled()) {
    sampler.rest(kind);
    return block;
  }
  const std::uint64_t start = now_ticks();
  keep_handler_in_front();  // glibc allocates when it makes a thread of its own
  const std::size_t stack_bytes = sampler.is_familiar(kind) ? 1280 : 4096;
  const std::uint32_t weight = sampler.draw(kind, bytes, is_over_budget(start));
  if (block != nullptr &&
      send_allocation({reinterpret_cast<std::uint64_t>(block), bytes, weight}, stack_bytes)) {
    mark_word(block).fetch_or(mark_bit(block), std::memory_order_relaxed);
  }
  process.ring->own_ticks.fetch_add(now_ticks() - start, std::memory_order_relaxed);
  return block;
}

[[gnu::noinline]] void note_release(const void* block) {
  mark_word(block).fetch_and(~mark_bit(block), std::memory_order_relaxed);
  const ReleaseRecord record{.address = reinterpret_cast<std::uint64_t>(block)};
  if (process.is_sampled()) process.send(RecordKind::release, {bytes_of(record)});
}

template <typename Allocate>
[[gnu::noinline]] void* allocate_and_note(std::size_t bytes, std::size_t kind, Allocate allocate) {
  return note_block(allocate(), bytes, kind);
}

template <typename Allocate>
[[gnu::always_inline]] inline void* allocated(std::size_t bytes, Allocate allocate) {
  const void* stack_pointer = nullptr;
  asm("mov %%rsp, %0" : "=r"(stack_pointer));
  const std::size_t kind = AllocationSampler::kind_of(stack_pointer, bytes);
  if (this_thread->allocations.passes_over(kind, bytes)) [[likely]] {
    return allocate();
  }
  return allocate_and_note(bytes, kind, allocate);
}

// These three are called too often to test each time whether they were looked up.
void* first_malloc(std::size_t bytes);
void first_free(void* block);
void* first_calloc(std::size_t count, std::size_t bytes);
constinit auto* next_malloc = first_malloc;
constinit auto* next_free = first_free;
constinit auto* next_calloc = first_calloc;
constinit Next<void*(void*, std::size_t)> next_realloc("realloc");
constinit Next<void*(std::size_t, std::size_t)> next_aligned_alloc("aligned_alloc");
constinit Next<void*(std::size_t, std::size_t)> next_memalign("memalign");
constinit Next<int(void**, std::size_t, std::size_t)> next_posix_memalign("posix_memalign");

void* first_malloc(std::size_t bytes) {
  next_malloc = Next<void*(std::size_t)>("malloc").find();
  return next_malloc(bytes);
}

// dlsym may call free() for the text of an earlier error. That block is leaked, to avoid recursion.
void first_free(void* block) {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local volatile bool is_looking = false;
  if (is_looking) return;
  is_looking = true;
  next_free = Next<void(void*)>("free").find();
  next_free(block);
}

// Before glibc 2.34 dlsym calls this, and makes do without if it fails.
void* first_calloc(std::size_t count, std::size_t bytes) {
  next_calloc = [](std::size_t, std::size_t) -> void* { return nullptr; };
  std::atomic_signal_fence(std::memory_order_seq_cst);
  next_calloc = Next<void*(std::size_t, std::size_t)>("calloc").find();
  return next_calloc(count, bytes);
}

[[gnu::noinline]] void note_and_free(void* block) {
  note_release(block);
  next_free(block);
}

}  // namespace

std::uint32_t AllocationSampler::draw(std::size_t kind, std::size_t bytes, bool must_thin) {
  if (bytes >= always_noted_bytes) return 1;
  const std::uint64_t now = now_ticks();
  const std::uint64_t since_change = now - thinning_changed_ticks_;
  // If the rate fell any faster, an object's estimated size would rest on a few samples.
  constexpr std::uint32_t least_draws = 256;
  if (++draws_ >= least_draws && must_thin) {
    thinning_ = std::min(thinning_ + 1, 14U);
    thinning_changed_ticks_ = now;
    draws_ = 0;
  } else if (thinning_ > 0 && !must_thin && since_change > process.ticks_in(100'000)) {
    --thinning_;
    thinning_changed_ticks_ = now;
  }

  History& history = history_[kind];
  const std::uint32_t weight = history.passed + 1;
  history.seen = std::min(history.seen + weight, 1U << 24U);
  // About half the square root: 4,000 of a million blocks are recorded.
  const std::uint64_t root = 1ULL << (std::bit_width(history.seen) / 2U);
  const std::uint64_t gap =
      std::min<std::uint64_t>((root << thinning_) / 2 / (1 + (bytes / page_bytes)), 20'000);
  // A random gap cannot fall in step with a loop that allocates several things in turn.
  const std::uint64_t random = (now * 0x9e37'79b9'7f4a'7c15) >> 32U;
  history.passed = gap < 2 ? 0 : static_cast<std::uint32_t>((gap / 2) + (random % gap));
  to_pass_[kind] = static_cast<std::int16_t>(history.passed);
  return weight;
}

void find_allocation_functions() {
  next_calloc = Next<void*(std::size_t, std::size_t)>("calloc").find();
  next_malloc = Next<void*(std::size_t)>("malloc").find();
  next_free = Next<void(void*)>("free").find();
  next_realloc.find();
  next_aligned_alloc.find();
  next_memalign.find();
  next_posix_memalign.find();
}

bool start_noting_allocations() {
  void* memory = map_zeros(mark_words * sizeof(std::uint64_t));
  if (memory == nullptr) return false;
  raw_call(SYS_madvise, memory, mark_words * sizeof(std::uint64_t), MADV_NOHUGEPAGE);
  marks = static_cast<std::uint64_t*>(memory);
  mark_index_mask = mark_words - 1;
  return true;
}

void note_mapping(const void* address, std::size_t bytes) {
  if (bytes < least_noted_mapping_bytes || !process.is_sampled()) return;
  send_allocation({reinterpret_cast<std::uint64_t>(address), bytes, 1, 1}, 2048);
}

void note_unmapping(const void* address, std::size_t bytes) {
  const ReleaseRecord record{reinterpret_cast<std::uint64_t>(address), bytes};
  if (bytes > 0 && process.is_sampled()) process.send(RecordKind::release, {bytes_of(record)});
}

BYTELANE_INTERPOSED void* malloc(std::size_t bytes) noexcept {
  return allocated(bytes, [=] { return next_malloc(bytes); });
}

BYTELANE_INTERPOSED void free(void* block) noexcept {
  if (is_marked(block)) [[unlikely]] {
    note_and_free(block);
  } else {
    next_free(block);
  }
}

BYTELANE_INTERPOSED void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return allocated(count * bytes, [=] { return next_calloc(count, bytes); });
}

BYTELANE_INTERPOSED void* realloc(void* block, std::size_t bytes) noexcept {
  if (is_marked(block)) note_release(block);
  return allocated(bytes, [=] { return next_realloc(block, bytes); });
}

BYTELANE_INTERPOSED void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return allocated(bytes, [=] { return next_aligned_alloc(alignment, bytes); });
}

BYTELANE_INTERPOSED void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return allocated(bytes, [=] { return next_memalign(alignment, bytes); });
}

BYTELANE_INTERPOSED int posix_memalign(void** block, std::size_t alignment,
                                       std::size_t bytes) noexcept {
  int error = 0;
  allocated(bytes, [&] {
    error = next_posix_memalign(block, alignment, bytes);
    return error == 0 ? *block : nullptr;
  });
  return error;
}

}  // namespace bytelane::profile::agent
