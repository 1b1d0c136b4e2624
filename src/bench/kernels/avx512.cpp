#include <immintrin.h>

#include "bench/kernels/loops.hpp"

namespace bytelane {
namespace {

struct Avx512 {
  static constexpr std::size_t vector_bytes = 64;
  using Floats [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;
  using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint32_t;
  static constexpr bool has_streaming = true;

  static void stream_line(float* target, const Floats* line) { _mm512_stream_ps(target, line[0]); }
  static void fence() { _mm_sfence(); }
};

}  // namespace

SweepLoop avx512_loop(const LoopShape& shape) { return loops::select<Avx512>(shape); }

}  // namespace bytelane
