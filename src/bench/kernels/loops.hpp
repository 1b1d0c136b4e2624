#pragma once

#include "bench/kernels/kernel.hpp"

// An instruction set `Isa` gives its `vector_bytes`, such vectors of floats and of words, and, if
// `has_streaming`, stream_line() and fence(). It must be private to its file, which makes these
// templates so too.
namespace bytelane::loops {

inline constexpr std::size_t line_floats = 16;

template <typename Isa>
inline constexpr std::size_t vectors_per_line = line_floats * sizeof(float) / Isa::vector_bytes;

template <typename Isa, StreamKernel kernel, bool streaming>
[[gnu::always_inline]] inline void store_line(const Sweep& sweep, std::size_t at) {
  using Floats = Isa::Floats;
  Floats line[vectors_per_line<Isa>];  // NOLINT(modernize-avoid-c-arrays): see kernel.hpp
#pragma GCC unroll 16
  for (std::size_t index = 0; index < vectors_per_line<Isa>; ++index) {
    if constexpr (kernel == StreamKernel::write) {
      line[index] = Floats{} + sweep.scalar;
    } else {
      line[index] = reinterpret_cast<const Floats*>(sweep.b + at)[index];
    }
    if constexpr (kernel == StreamKernel::triad) {
      line[index] =
          (line[index] * sweep.scalar) + reinterpret_cast<const Floats*>(sweep.c + at)[index];
    }
  }
  if constexpr (streaming) {
    Isa::stream_line(sweep.a + at, line);
  } else {
    // Volatile, or the compiler would call memcpy, which picks its own kind of store.
    auto* target = reinterpret_cast<volatile Floats*>(sweep.a + at);
#pragma GCC unroll 16
    for (std::size_t index = 0; index < vectors_per_line<Isa>; ++index) target[index] = line[index];
  }
}

template <typename Isa>
[[gnu::always_inline]] inline Isa::Words sum_line(const float* line) {
  typename Isa::Words sum{};
#pragma GCC unroll 16
  for (std::size_t index = 0; index < vectors_per_line<Isa>; ++index) {
    sum += reinterpret_cast<const Isa::Words*>(line)[index];
  }
  return sum;
}

template <typename Isa, StreamKernel kernel, bool streaming>
[[gnu::always_inline]] inline void prefetch_line(const Sweep& sweep, std::size_t at) {
  if constexpr (kernel != StreamKernel::write) __builtin_prefetch(sweep.b + at);
  if constexpr (kernel == StreamKernel::triad) __builtin_prefetch(sweep.c + at);
  if constexpr (kernel != StreamKernel::read && !streaming) __builtin_prefetch(sweep.a + at, 1);
}

template <typename Isa, StreamKernel kernel, bool streaming, bool prefetch,
          std::size_t lines_per_step>
std::uint32_t run(const Sweep& shared) {
  const Sweep sweep = shared;  // stores cannot alias a copy, so it stays in registers
  const std::size_t stream_floats = sweep.stream_lines * line_floats;
  const std::size_t end = sweep.streams * stream_floats;
  const std::size_t ahead = sweep.prefetch_bytes / sizeof(float);
  typename Isa::Words sum{};  // NOLINT(misc-const-correctness): `read` adds to it
  for (std::size_t step = 0; step < stream_floats; step += lines_per_step * line_floats) {
    for (std::size_t first = step; first < end; first += stream_floats) {
#pragma GCC unroll 4
      for (std::size_t line = 0; line < lines_per_step; ++line) {
        const std::size_t at = first + (line * line_floats);
        if constexpr (prefetch) prefetch_line<Isa, kernel, streaming>(sweep, at + ahead);
        if constexpr (kernel == StreamKernel::read) {
          sum += sum_line<Isa>(sweep.b + at);
        } else {
          store_line<Isa, kernel, streaming>(sweep, at);
        }
      }
    }
  }
  if constexpr (streaming) Isa::fence();
  std::uint32_t total = 0;
  for (std::size_t lane = 0; lane < sizeof sum / sizeof total; ++lane) total += sum[lane];
  return total;
}

template <typename Isa, StreamKernel kernel, bool streaming>
SweepLoop with_stores(const LoopShape& shape) {
  constexpr std::size_t most = most_lines_per_step;
  if (shape.lines_per_step == 1) {
    return shape.prefetch ? run<Isa, kernel, streaming, true, 1>
                          : run<Isa, kernel, streaming, false, 1>;
  }
  return shape.prefetch ? run<Isa, kernel, streaming, true, most>
                        : run<Isa, kernel, streaming, false, most>;
}

template <typename Isa, StreamKernel kernel>
SweepLoop with_kernel(const LoopShape& shape) {
  if (!shape.streaming_stores) return with_stores<Isa, kernel, false>(shape);
  if constexpr (Isa::has_streaming && kernel != StreamKernel::read)
    return with_stores<Isa, kernel, true>(shape);
  return nullptr;
}

template <typename Isa>
SweepLoop select(const LoopShape& shape) {
  switch (shape.kernel) {
    case StreamKernel::read:
      return with_kernel<Isa, StreamKernel::read>(shape);
    case StreamKernel::write:
      return with_kernel<Isa, StreamKernel::write>(shape);
    case StreamKernel::copy:
      return with_kernel<Isa, StreamKernel::copy>(shape);
    case StreamKernel::triad:
      return with_kernel<Isa, StreamKernel::triad>(shape);
  }
  return nullptr;
}

}  // namespace bytelane::loops
