#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// Why a walk down a column is slow when the rows are a power of two apart: its lines all fall into
// a few of the cache's sets, and push each other out while the rest of the cache stands empty.
namespace bytelane::model {

struct CacheShape {
  int level = 0;
  std::uint64_t size_bytes = 0;
  std::uint64_t ways = 0;
  std::uint64_t line_bytes = 0;
  [[nodiscard]] std::uint64_t sets() const { return size_bytes / ways / line_bytes; }
};

struct CacheMachine {
  std::vector<CacheShape> caches;     // from L1 outwards
  std::vector<unsigned> tlb_entries;  // likewise; empty if unknown
  std::uint64_t page_bytes = 4096;
};

// One element of each row, again and again, as for one column after another.
struct ColumnWalk {
  std::uint64_t stride_bytes = 0;
  std::uint64_t rows = 256;
  std::optional<std::uint64_t> padding_step_bytes;  // by default a line
};

struct SetUse {
  CacheShape cache;
  std::uint64_t sets_used = 0;
  std::uint64_t most_lines_in_set = 0;
  bool fits = false;      // if the lines were spread evenly
  bool is_exact = false;  // false if the set index depends on the physical page
  [[nodiscard]] bool has_conflict() const { return fits && most_lines_in_set > cache.ways; }
};

struct CacheExplanation {
  CacheMachine machine;
  ColumnWalk walk;
  std::uint64_t lines = 0;
  std::uint64_t pages = 0;
  std::vector<SetUse> levels;
  std::optional<std::uint64_t>
      padding_bytes;  // the least that ends all conflicts, if there are any
  [[nodiscard]] const SetUse* first_conflict() const;
};

inline constexpr std::uint64_t most_walked_rows = 1U << 18U;

// Throws Error for an impossible cache or walk.
[[nodiscard]] CacheExplanation explain_cache(const CacheMachine& machine, const ColumnWalk& walk);

}  // namespace bytelane::model
