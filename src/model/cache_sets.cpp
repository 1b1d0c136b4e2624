#include "model/cache_sets.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace bytelane::model {
namespace {

std::uint64_t units_touched(const ColumnWalk& walk, std::uint64_t unit_bytes) {
  return walk.stride_bytes >= unit_bytes ? walk.rows
                                         : (((walk.rows - 1) * walk.stride_bytes) / unit_bytes) + 1;
}

// A program controls only the address bits within a page. Where the set index uses higher bits too,
// the pages are assumed to spread evenly over them. L1 is indexed by the virtual address.
SetUse set_use(const CacheShape& cache, const ColumnWalk& walk, std::uint64_t page_bytes) {
  const std::uint64_t sets = cache.sets();
  const std::uint64_t chosen_sets =
      cache.level == 1 ? sets : std::min(sets, page_bytes / cache.line_bytes);
  const std::uint64_t spread = sets / chosen_sets;
  std::vector<std::uint32_t> lines(static_cast<std::size_t>(chosen_sets));
  std::optional<std::uint64_t> last_line;
  for (std::uint64_t row = 0; row < walk.rows; ++row) {
    const std::uint64_t line = row * walk.stride_bytes / cache.line_bytes;
    if (std::exchange(last_line, line) != line)
      ++lines[static_cast<std::size_t>(line % chosen_sets)];
  }
  SetUse use{.cache = cache,
             .most_lines_in_set = (std::ranges::max(lines) + spread - 1) / spread,
             .fits = units_touched(walk, cache.line_bytes) <= sets * cache.ways,
             .is_exact = spread == 1};
  for (const std::uint64_t count : lines) use.sets_used += std::min(count, spread);
  return use;
}

std::optional<std::uint64_t> least_stride_padding(const CacheMachine& machine, ColumnWalk walk) {
  constexpr std::uint64_t most_steps = 1024;
  const std::uint64_t step_bytes =
      walk.padding_step_bytes.value_or(machine.caches.front().line_bytes);
  for (std::uint64_t steps = 1; steps <= most_steps; ++steps) {
    walk.stride_bytes += step_bytes;
    // Leave room in each set for the loop's other data, unless an even spread fills the sets.
    const auto has_room = [&](const CacheShape& cache) {
      const SetUse use = set_use(cache, walk, machine.page_bytes);
      const std::uint64_t even_share =
          (units_touched(walk, cache.line_bytes) + cache.sets() - 1) / cache.sets();
      return !use.fits || use.most_lines_in_set <= std::max(even_share, cache.ways * 3 / 4);
    };
    if (std::ranges::all_of(machine.caches, has_room)) return steps * step_bytes;
  }
  return std::nullopt;
}

void check_cache_walk(const CacheMachine& machine, const ColumnWalk& walk) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 32U;
  const std::uint64_t step_bytes = walk.padding_step_bytes.value_or(1);
  if (walk.stride_bytes == 0 || step_bytes == 0 ||
      std::max(walk.stride_bytes, step_bytes) > most_bytes)
    throw bad_input("a stride and an element have from 1 byte to {}", format_size(most_bytes));
  if (walk.rows == 0 || walk.rows > most_walked_rows)
    throw bad_input("a walk has 1 to {} rows, not {}", most_walked_rows, walk.rows);
  for (const CacheShape& cache : machine.caches) {
    if (!std::has_single_bit(cache.line_bytes) || cache.line_bytes > machine.page_bytes ||
        cache.ways == 0 || cache.size_bytes > (cache.level == 1 ? 1U << 22U : most_bytes) ||
        cache.sets() == 0) {
      throw bad_input("no L{} cache has {} in {} ways, with lines of {} bytes", cache.level,
                      format_size(cache.size_bytes), cache.ways, cache.line_bytes);
    }
  }
}

}  // namespace

const SetUse* CacheExplanation::first_conflict() const {
  const auto found = std::ranges::find_if(levels, &SetUse::has_conflict);
  return found == levels.end() ? nullptr : &*found;
}

CacheExplanation explain_cache(const CacheMachine& machine, const ColumnWalk& walk) {
  check_cache_walk(machine, walk);
  CacheExplanation explanation{machine, walk, units_touched(walk, machine.caches.at(0).line_bytes),
                               units_touched(walk, machine.page_bytes)};
  for (const CacheShape& cache : machine.caches)
    explanation.levels.push_back(set_use(cache, walk, machine.page_bytes));
  if (explanation.first_conflict() != nullptr)
    explanation.padding_bytes = least_stride_padding(machine, walk);
  return explanation;
}

}  // namespace bytelane::model
