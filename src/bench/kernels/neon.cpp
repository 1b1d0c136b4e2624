#include "bench/kernels/loops.hpp"

namespace bytelane {
namespace {

struct Neon {
  static constexpr std::size_t vector_bytes = 16;
  using Floats [[gnu::vector_size(vector_bytes), gnu::may_alias]] = float;
  using Words [[gnu::vector_size(vector_bytes), gnu::may_alias]] = std::uint32_t;
#ifdef __aarch64__
  static constexpr bool has_streaming = true;

  static void stream_line(float* target, const Floats* line) {
    asm volatile("stnp %q1, %q2, [%0]; stnp %q3, %q4, [%0, #32]"
                 :
                 : "r"(target), "w"(line[0]), "w"(line[1]), "w"(line[2]), "w"(line[3])
                 : "memory");
  }
  static void fence() { asm volatile("dmb ishst" : : : "memory"); }
#else
  static constexpr bool has_streaming = false;
#endif
};

}  // namespace

SweepLoop neon_loop(const LoopShape& shape) { return loops::select<Neon>(shape); }

}  // namespace bytelane
