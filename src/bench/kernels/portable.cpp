#include "bench/kernels/loops.hpp"

namespace bytelane {
namespace {

// For a CPU with none of the other instruction sets. The compiler splits vectors that it lacks.
struct Portable {
  static constexpr std::size_t vector_bytes = 8;
  using Floats [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;
  using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint32_t;
  static constexpr bool has_streaming = false;
};

}  // namespace

SweepLoop portable_loop(const LoopShape& shape) { return loops::select<Portable>(shape); }

}  // namespace bytelane
