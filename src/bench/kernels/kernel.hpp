#pragma once

#include <cstddef>
#include <cstdint>

// The inner loops of the bandwidth benchmark. Each instruction set has a file of its own, compiled
// with its own flags, so nothing here may be an inline function that other files share.
namespace bytelane {

enum class StreamKernel : std::uint8_t { read, write, copy, triad };

// read: the sum of b.  write: a = scalar.  copy: a = b.  triad: a = b * scalar + c.
struct Sweep {
  float* a;
  const float* b;
  const float* c;
  float scalar;
  std::size_t streams;       // runs of memory that advance together, back to back in each array
  std::size_t stream_lines;  // a multiple of the loop's lines a step
  std::size_t prefetch_bytes;
};

// Returns the wrapping sum of the 32-bit words that `read` saw; 0 for the other kernels.
using SweepLoop = std::uint32_t (*)(const Sweep&);

struct LoopShape {
  StreamKernel kernel;
  bool streaming_stores;
  bool prefetch;
  std::size_t lines_per_step;  // 1 or `most_lines_per_step`
};

inline constexpr std::size_t most_lines_per_step = 4;

// Each gives null where its instruction set has no such loop.
SweepLoop portable_loop(const LoopShape& shape);
SweepLoop sse2_loop(const LoopShape& shape);
SweepLoop avx2_loop(const LoopShape& shape);
SweepLoop avx512_loop(const LoopShape& shape);
SweepLoop neon_loop(const LoopShape& shape);

}  // namespace bytelane
