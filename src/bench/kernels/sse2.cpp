#include <immintrin.h>

#include "bench/kernels/loops.hpp"

namespace bytelane {
namespace {

struct Sse2 {
  static constexpr std::size_t vector_bytes = 16;
  using Floats [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;
  using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint32_t;
  static constexpr bool has_streaming = true;

  static void stream_line(float* target, const Floats* line) {
    _mm_stream_ps(target, line[0]);
    _mm_stream_ps(target + 4, line[1]);
    _mm_stream_ps(target + 8, line[2]);
    _mm_stream_ps(target + 12, line[3]);
  }
  static void fence() { _mm_sfence(); }
};

}  // namespace

SweepLoop sse2_loop(const LoopShape& shape) { return loops::select<Sse2>(shape); }

}  // namespace bytelane
