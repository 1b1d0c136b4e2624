#include "model/bank_tile.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "model/bank_layout.hpp"
#include "model/index_expression.hpp"
#include "model/warp_access.hpp"

namespace bytelane::model {
namespace {

constexpr std::uint64_t most_tile_elements = 1U << 16U;

// Warps that walk lines (rows or columns) of `length` elements. A warp stays within a line that
// can fill it; shorter lines share a warp, as in a thread block of that width.
std::vector<WarpAccess> walking_warps(const Tile& tile, bool along_rows) {
  const unsigned length = along_rows ? tile.columns : tile.rows;
  std::vector<WarpAccess> warps;
  unsigned lane = 0;
  for (unsigned step = 0; step < tile.rows * tile.columns; ++step) {
    const unsigned line = step / length;
    const unsigned position = step % length;
    if (length >= warp_lanes && position == 0) lane = 0;
    if (lane == 0) warps.push_back({.width_bytes = tile.width_bytes, .is_store = tile.is_store});
    const unsigned element = along_rows ? step : (position * tile.columns) + line;
    warps.back().byte_addresses.at(lane) = element * tile.width_bytes;
    lane = (lane + 1) % warp_lanes;
  }
  return warps;
}

std::optional<BankFix> tile_padding(const Tile& tile, std::span<const WarpAccess> warps) {
  for (unsigned gap = 1; gap < elements_across_banks(tile.width_bytes); ++gap) {
    if (!ends_conflicts(warps, Padding{tile.columns, gap})) continue;
    return BankFix{
        .kind = BankFixKind::padding,
        .layout = fmt::format("row * {} + col", tile.columns + gap),
        .description = fmt::format("declare the tile as [{}][{}]", tile.rows, tile.columns + gap),
        .extra_bytes = std::uint64_t{gap} * tile.rows * tile.width_bytes};
  }
  return std::nullopt;
}

// Flips bits of the column by bits of the row, or else bits of the whole index by higher ones.
std::optional<BankFix> tile_swizzle(const Tile& tile, std::span<const WarpAccess> warps) {
  const auto fix = [](std::string layout, const char* within) {
    return BankFix{.kind = BankFixKind::swizzle,
                   .layout = std::move(layout),
                   .description = fmt::format("permute the elements within {}", within)};
  };
  const unsigned elements = tile.rows * tile.columns;
  const auto swizzles =
      swizzles_to_try(tile.width_bytes, static_cast<unsigned>(std::bit_width(elements)));
  for (const Swizzle& swizzle : swizzles) {
    const auto place_of = [&](std::uint32_t index) {
      const std::uint32_t row = index / tile.columns;
      return index ^ swizzle(row) ^ row;
    };
    if (tile.columns % swizzle.block_elements() != 0 || !ends_conflicts(warps, place_of)) continue;
    return fix(fmt::format("row * {} + ({})", tile.columns, swizzle_text(swizzle, "col", "row")),
               "each row");
  }
  const std::string index = fmt::format("(row * {} + col)", tile.columns);
  for (const Swizzle& swizzle : swizzles) {
    if (swizzle.source_bit <= swizzle.target_bit || elements % swizzle.block_elements() != 0) {
      continue;
    }
    if (ends_conflicts(warps, swizzle)) return fix(swizzle_text(swizzle, index, index), "the tile");
  }
  return std::nullopt;
}

// Checks the fix on every element and warp by evaluating its text, which the user will paste.
std::optional<BankFix> checked_tile_fix(BankFix fix, const Tile& tile,
                                        std::span<const WarpAccess> warps) {
  std::vector<std::int32_t> places;
  for (std::int32_t row = 0; std::cmp_less(row, tile.rows); ++row) {
    for (std::int32_t column = 0; std::cmp_less(column, tile.columns); ++column) {
      places.push_back(evaluate_expression(fix.layout, {{"row", row}, {"col", column}}));
    }
  }
  const auto place_of = [&](std::uint32_t index) { return places.at(index); };
  if (!are_distinct(places) || !ends_conflicts(warps, place_of)) return std::nullopt;
  for (const auto& warp : warps) {
    fix.wavefronts = std::max(fix.wavefronts, bank_cost(moved(warp, place_of)).wavefronts);
  }
  fix.expression = fix.layout;
  return fix;
}

}  // namespace

CostedAccess worst_warp(const std::string& name, std::span<const WarpAccess> warps) {
  BankExplanation all;
  for (const auto& warp : warps) all.accesses.push_back({name, warp, bank_cost(warp)});
  return all.worst();
}

void check_tile(const Tile& tile) {
  check_access_width(tile.width_bytes);
  const std::uint64_t elements = std::uint64_t{tile.rows} * tile.columns;
  if (elements == 0 || elements > most_tile_elements) {
    throw bad_input("a tile has 1 to {} elements, not {}", most_tile_elements, elements);
  }
}

std::vector<BankFix> tile_fixes(const Tile& tile, std::span<const WarpAccess> warps) {
  std::vector<BankFix> fixes;
  for (const auto& found : {tile_padding(tile, warps), tile_swizzle(tile, warps)}) {
    if (auto fix = found ? checked_tile_fix(*found, tile, warps) : std::nullopt)
      fixes.push_back(std::move(*fix));
  }
  return fixes;
}

BankExplanation explain_tile(const Tile& tile) {
  check_tile(tile);
  // Columns first: they fail most layouts, which keeps the search short.
  std::vector<WarpAccess> warps = walking_warps(tile, false);
  const std::vector<WarpAccess> row_warps = walking_warps(tile, true);
  BankExplanation explanation;
  explanation.accesses.push_back(worst_warp("row", row_warps));
  explanation.accesses.push_back(worst_warp("column", warps));
  if (explanation.worst().cost.conflicts() == 0) return explanation;

  warps.insert(warps.end(), row_warps.begin(), row_warps.end());
  explanation.fixes = tile_fixes(tile, warps);
  return explanation;
}

}  // namespace bytelane::model
