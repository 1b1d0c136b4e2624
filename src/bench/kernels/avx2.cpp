#include <immintrin.h>

#include "bench/kernels/loops.hpp"

namespace bytelane {
namespace {

struct Avx2 {
  static constexpr std::size_t vector_bytes = 32;
  using Floats [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;
  using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint32_t;
  static constexpr bool has_streaming = true;

  static void stream_line(float* target, const Floats* line) {
    _mm256_stream_ps(target, line[0]);
    _mm256_stream_ps(target + 8, line[1]);
  }
  static void fence() { _mm_sfence(); }
};

}  // namespace

SweepLoop avx2_loop(const LoopShape& shape) { return loops::select<Avx2>(shape); }

}  // namespace bytelane
