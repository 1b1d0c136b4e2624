#include "simulate/cache_model.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

// Valgrind needs a power of two of sets. So 32 KiB gets 8 ways, and 48 KiB gets 12.
std::string geometry(const char* name, std::uint64_t bytes, std::uint64_t line_bytes,
                     std::uint64_t usual_ways) {
  constexpr std::uint64_t most_ways = 128;
  constexpr std::uint64_t most_bytes = 1U << 30U;
  const std::uint64_t least_bytes = 2 * usual_ways * line_bytes;
  if (bytes < least_bytes || bytes > most_bytes) {
    throw bad_input("the simulated {} must have from {} to {}, not {}", name,
                    format_size(least_bytes), format_size(most_bytes), format_size(bytes));
  }
  const std::uint64_t lines = bytes / line_bytes;
  const std::uint64_t sets =
      std::min(std::bit_floor(lines / usual_ways), std::uint64_t{1} << std::countr_zero(lines));
  if (bytes % line_bytes != 0 || lines / sets > most_ways) {
    throw Error(
        ErrorKind::bad_input,
        fmt::format(
            "a simulated {} of {} bytes cannot be divided into a power-of-two number of sets", name,
            bytes),
        "give it in KiB or MiB, such as 48KiB or 30MiB");
  }
  return fmt::format("{},{},{}", bytes, lines / sets, line_bytes);
}

}  // namespace

std::vector<std::string> cache_options(const CacheModel& caches) {
  const auto& [l1_bytes, llc_bytes, line_bytes] = caches;
  if (!std::has_single_bit(line_bytes) || line_bytes < 32 || line_bytes > 256)
    throw bad_input("a simulated line has 32, 64, 128 or 256 bytes, not {}", line_bytes);
  const std::string first = geometry("L1 cache", l1_bytes, line_bytes, 8);
  const std::string last = geometry("last-level cache", llc_bytes, line_bytes, 16);
  if (llc_bytes < l1_bytes) throw bad_input("the simulated last-level cache is smaller than L1");
  return {"--I1=" + first, "--D1=" + first, "--LL=" + last};
}

std::string describe(const CacheModel& caches) {
  return fmt::format("L1 {}, last level {}, lines of {}", format_size(caches.l1_bytes),
                     format_size(caches.llc_bytes), format_size(caches.line_bytes));
}

}  // namespace bytelane
