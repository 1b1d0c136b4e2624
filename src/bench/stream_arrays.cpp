#include "bench/stream_arrays.hpp"

#include <algorithm>
#include <bit>

#include "system/line_flush.hpp"

namespace bytelane {
namespace {

constexpr std::size_t floats_per_line = cache_line_bytes / sizeof(float);
constexpr float scalar = 3;
constexpr float poison = -1;

// Whole numbers under 2^22, so that triad is exact with or without fused multiplication.
float b_at(std::size_t index) {
  return static_cast<float>(static_cast<std::int32_t>((index & 0xf'ffffU) + 1));
}
float c_at(std::size_t index) {
  return static_cast<float>(static_cast<std::int32_t>(index & 0xffU));
}

// Streams that lie a power of two apart fight over the same cache sets and DRAM banks. An odd
// number of steps avoids that, and costs a large array nothing worth counting.
std::size_t staggered_lines(std::size_t lines) {
  const std::size_t steps = lines / most_lines_per_step;
  return (steps > 64 && steps % 2 == 0 ? steps - 1 : steps) * most_lines_per_step;
}

}  // namespace

StreamArrays::StreamArrays(StreamKernel kernel, std::byte* memory, std::size_t bytes)
    : kernel_(kernel),
      lines_(arrays_of(kernel) == 1
                 ? bytes / cache_line_bytes / most_lines_per_step * most_lines_per_step
                 : staggered_lines(bytes / cache_line_bytes / arrays_of(kernel))),
      a_(reinterpret_cast<float*>(memory)),
      b_(arrays_of(kernel) > 1 ? a_ + (lines_ * floats_per_line) : a_),
      c_(arrays_of(kernel) > 2 ? b_ + (lines_ * floats_per_line) : b_) {}

std::size_t StreamArrays::bytes() const { return arrays_of(kernel_) * lines_ * cache_line_bytes; }

void StreamArrays::initialise(const StopCheck& should_stop) {
  constexpr std::size_t chunk_floats = 4U << 20U;
  const std::size_t floats = lines_ * floats_per_line;
  sum_of_b_ = 0;
  for (std::size_t first = 0; first < floats && !should_stop(); first += chunk_floats) {
    const std::size_t end = std::min(floats, first + chunk_floats);
    if (kernel_ != StreamKernel::read) std::fill(a_ + first, a_ + end, poison);
    if (kernel_ == StreamKernel::write) continue;
    std::uint32_t sum = 0;
    for (std::size_t index = first; index < end; ++index) {
      b_[index] = b_at(index);
      sum += std::bit_cast<std::uint32_t>(b_at(index));
    }
    sum_of_b_ += sum;
    if (kernel_ != StreamKernel::triad) continue;
    for (std::size_t index = first; index < end; ++index) c_[index] = c_at(index);
  }
}

void StreamArrays::poison_target() {
  if (kernel_ != StreamKernel::read) std::fill_n(a_, lines_ * floats_per_line, poison);
}

void StreamArrays::sweep(const Variant& variant) {
  const SweepLoop loop = variant.loop();
  const Sweep part{a_,
                   b_,
                   c_,
                   scalar,
                   variant.streams,
                   staggered_lines(lines_ / variant.streams),
                   variant.prefetch_bytes};
  std::uint32_t sum = loop(part);
  if (const std::size_t done = part.streams * part.stream_lines; done < lines_) {
    const std::size_t at = done * floats_per_line;
    sum += loop({a_ + at, b_ + at, c_ + at, scalar, 1, lines_ - done, 0});
  }
  if (kernel_ == StreamKernel::read && sum != sum_of_b_) sums_agree_ = false;
}

bool StreamArrays::holds_right_result() const {
  if (kernel_ == StreamKernel::read) return sums_agree_;
  std::size_t wrong = 0;
  for (std::size_t index = 0; index < lines_ * floats_per_line; ++index) {
    wrong += a_[index] == expected_at(index) ? 0U : 1U;
  }
  return wrong == 0;
}

float StreamArrays::expected_at(std::size_t index) const {
  if (kernel_ == StreamKernel::write) return scalar;
  return kernel_ == StreamKernel::copy ? b_at(index) : (b_at(index) * scalar) + c_at(index);
}

}  // namespace bytelane
