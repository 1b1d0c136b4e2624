#include <bit>

#include "base/units.hpp"
#include "bench/access_patterns.hpp"
#include "bench/experiments.hpp"
#include "bench/stream_team.hpp"

namespace bytelane {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint64_t);

// The reads do not depend on each other, so the CPU may overlap as many as it can.
void read_lap(const std::byte* memory, std::size_t bytes,
              std::optional<std::uint64_t> stride_bytes) {
  const auto read = [memory](std::size_t at) {
    const std::uint64_t word = *reinterpret_cast<const volatile std::uint64_t*>(memory + at);
    static_cast<void>(word);
  };
  if (stride_bytes) {
    visit_strided(bytes, static_cast<std::size_t>(*stride_bytes), read);
  } else {
    visit_shuffled(bytes, read);
  }
}

}  // namespace

StrideResult measure_strides(Bench& bench, std::optional<std::uint64_t> size_bytes) {
  const auto cpus = bench.cpus(1);
  StrideResult result;
  result.size_bytes = std::bit_floor(bench.working_set_bytes(cpus, size_bytes));
  constexpr std::uint64_t widest_stride_bytes = 64U << 10U;
  if (result.size_bytes < widest_stride_bytes) {
    throw bad_input("--size must be at least {}", format_size(widest_stride_bytes));
  }
  const bool is_cached = bench.warn_if_cached(result, cpus, result.size_bytes);
  const auto bytes = static_cast<std::size_t>(result.size_bytes);
  StreamTeam team(cpus, bytes);
  if (bench.begin("the set-up")) team.prepare(StreamKernel::read, bench.stop_check());

  const std::vector<std::optional<std::uint64_t>> strides{
      word_bytes, 64, 128, 256, 1024, 4096, 16384, widest_stride_bytes, std::nullopt};
  for (const auto& stride : strides) {
    if (!bench.begin(stride ? "stride " + format_size(*stride) : "random order")) break;
    const std::size_t bus_bytes_per_read = stride == word_bytes ? word_bytes : cache_line_bytes;
    auto figure =
        bench.nanoseconds_per_step(cpus.front(), bytes / bus_bytes_per_read, [&](std::size_t laps) {
          for (; laps > 0; --laps) read_lap(team.memory().data(), bytes, stride);
        });
    if (!figure) break;
    const double reads_per_second = 1e9 / figure->median;
    StridePoint point{stride, std::move(*figure), reads_per_second * word_bytes};
    if (!is_cached) {
      point.bus_bytes_per_second = reads_per_second * static_cast<double>(bus_bytes_per_read);
    }
    result.points.push_back(std::move(point));
  }
  bench.conclude(result);
  return result;
}

}  // namespace bytelane
