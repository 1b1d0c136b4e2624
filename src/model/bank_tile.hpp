#pragma once

#include <span>

#include "bytelane/bank_model.hpp"

namespace bytelane::model {

// Throws Error unless it has 1 to 65,536 elements of a possible width.
void check_tile(const Tile& tile);
[[nodiscard]] CostedAccess worst_warp(const std::string& name, std::span<const WarpAccess> warps);
// Layouts of the tile in which none of the warps has a bank conflict.
[[nodiscard]] std::vector<BankFix> tile_fixes(const Tile& tile, std::span<const WarpAccess> warps);

}  // namespace bytelane::model
