#pragma once

#include <cstdint>

// What the preloaded library tells bytelane. Both come from one build, so the layout is free to
// change.
//
// burst       At a timer sample, the library interprets the coming instructions and times one load
//             of each cache line that they touch.
// step        One interpreted instruction.
// come round  A burst comes round if it gets back to the interrupted instruction, as in a loop.
// stream      A site's accesses at a constant ("steady") stride; also called a walk.
// ticks       Cycles of the time-stamp counter.
namespace bytelane::profile {

enum class RecordKind : std::uint8_t {
  start,       // StartRecord
  end,         // nothing
  maps,        // whole lines of /proc/self/maps
  allocation,  // AllocationRecord, then the top of the stack
  release,     // ReleaseRecord
  sample,      // SampleRecord, its BurstSites and BurstLines, then the top of the stack
};

struct StartRecord {
  std::int32_t process_id = 0;
  std::uint32_t forked_from = 0;  // a serial number; 0 after exec
};

struct FrameRegisters {
  std::uint64_t ip = 0;
  std::uint64_t stack_pointer = 0;
  std::uint64_t frame_pointer = 0;
};

struct AllocationRecord {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint32_t weight = 0;  // the blocks that this one stands for
  std::uint32_t is_mapping = 0;
  FrameRegisters frame;
};

struct ReleaseRecord {
  std::uint64_t address = 0;
  std::uint64_t mapping_bytes = 0;  // 0 for a heap block
};

// An instruction that accessed memory in a burst. Accesses to the innermost stack frames are left
// out.
struct BurstSite {
  static constexpr std::uint8_t reads = 1;
  static constexpr std::uint8_t writes = 2;
  static constexpr std::uint8_t atomic = 4;
  static constexpr std::uint8_t repeated = 8;  // a string instruction
  static constexpr std::uint8_t chases = 16;   // its address comes from a chain of loads
  // Its stream is longer than a row of a tile would be.
  static constexpr std::uint8_t walks_far = 32;
  // Its line is one of many consecutive ones, in a loop unrolled too far for the burst to come
  // round.
  static constexpr std::uint8_t in_run = 64;
  static constexpr std::uint8_t far_from_sample = 255;

  std::uint64_t ip = 0;
  std::uint64_t first_address = 0;
  std::int64_t stride_bytes = 0;  // the commonest step from one address to the next
  std::uint64_t far_address = 0;  // where its stream was probed beyond the prefetcher's reach, or 0
  std::uint16_t far_ticks = 0;
  std::uint16_t executions = 0;
  std::uint16_t timed_executions = 0;  // before the list of lines was full
  std::uint16_t steady_steps = 0;      // executions that moved by `stride_bytes`
  std::uint8_t access_bytes = 0;
  std::uint8_t length = 0;  // of the instruction
  std::uint8_t flags = 0;
  // 1 if the loop runs it just before the interrupted instruction; 0 if it is that one.
  std::uint8_t steps_before_sample = far_from_sample;

  [[nodiscard]] bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_steady() const {
    return stride_bytes != 0 && (has(repeated | in_run) ||
                                 (steady_steps >= 2 && steady_steps * 4 >= (executions - 1) * 3));
  }
};

// A cache line that a burst touched.
struct BurstLine {
  static constexpr std::uint8_t no_writer = 255;

  std::uint64_t address = 0;    // of the first access
  std::uint64_t used_mask = 0;  // a bit for each byte
  std::uint16_t ticks = 0;      // the time of one load of it; 0 if it was not timed
  std::uint16_t step = 0;       // the step that first accessed it
  std::uint8_t site = 0;        // of the first access
  std::uint8_t writer = no_writer;
  std::uint8_t written_offset = 0;
  std::uint8_t misses_behind = 0;  // the dependent misses that led to its address
  std::uint8_t accesses = 0;       // up to 255
};

inline constexpr std::uint32_t most_burst_sites = 224;
inline constexpr std::uint32_t most_burst_lines = 96;
inline constexpr std::uint32_t reference_loads = 4;

struct SampleRecord {
  FrameRegisters frame;
  std::uint64_t stack_top = 0;  // 0 on a coroutine's stack
  std::uint64_t time_ticks = 0;
  std::uint32_t periods = 0;            // the sample periods that it stands for
  std::uint32_t user_microseconds = 0;  // since the thread's last burst, by the scheduler's clock
  std::int32_t thread = 0;
  std::int32_t cpu = 0;
  std::uint32_t steps = 0;
  std::uint32_t skipped_steps = 0;
  // The cycles that the steps would take if every load hit L1, counted until the list of lines was
  // full.
  std::uint32_t ideal_cycles = 0;
  std::uint32_t reference_ticks = 0;  // the total time of the reference loads, which hit L1
  std::uint32_t sites = 0;
  std::uint32_t lines = 0;
  std::uint8_t has_burst = 0;      // without one, only the frame, periods and thread are set
  std::uint8_t was_preempted = 0;  // so another thread may have emptied the caches
  std::uint8_t ended_by_unknown = 0;
  std::uint8_t came_round = 0;  // the burst got back to the interrupted instruction
};

inline constexpr std::int64_t sample_period_nanoseconds = 4'000'000;

}  // namespace bytelane::profile
