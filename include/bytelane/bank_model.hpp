#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bytelane/error.hpp"

// A model of bank conflicts in an NVIDIA GPU's shared memory. Bad input throws Error.
namespace bytelane::model {

inline constexpr unsigned warp_lanes = 32;
inline constexpr unsigned shared_banks = 32;
inline constexpr unsigned bank_word_bytes = 4;

// One load or store instruction of one warp.
struct WarpAccess {
  std::array<std::optional<std::uint32_t>, warp_lanes> byte_addresses;  // empty: lane inactive
  unsigned width_bytes = 4;                                             // 1, 2, 4, 8 or 16
  bool is_store = false;
};

// Lanes that are served together. Conflicts exist only among them.
struct BankPhase {
  unsigned first_lane = 0;
  unsigned lanes = 0;
  std::array<unsigned, shared_banks> distinct_words{};
  unsigned wavefronts = 0;
};

struct BankCost {
  std::vector<BankPhase> phases;  // those with an active lane
  bool is_merged = false;
  unsigned wavefronts = 0;
  unsigned ideal_wavefronts = 0;
  // As timed on an H100: the wavefronts, but at least one for each phase of a full warp.
  unsigned clocks = 0;
  [[nodiscard]] unsigned conflicts() const { return wavefronts - ideal_wavefronts; }
};

[[nodiscard]] BankCost bank_cost(const WarpAccess& access);

using ExpressionError = bytelane::ExpressionError;

// `index` counts elements of the access's width. Both are C expressions of the `int` lane t, and
// `index` is evaluated only where `active` is not zero.
[[nodiscard]] WarpAccess warp_access(std::string_view index, unsigned width_bytes = 4,
                                     std::string_view active = "1");
// 32 byte addresses, separated by commas or blanks. A "-" is an inactive lane.
[[nodiscard]] WarpAccess parse_warp_addresses(std::string_view list, unsigned width_bytes = 4,
                                              std::string_view active = "1");

enum class BankFixKind : std::uint8_t { padding, swizzle };

// A layout that was checked to have no conflict and to keep distinct elements distinct.
struct BankFix {
  BankFixKind kind = BankFixKind::padding;
  std::string layout;      // the new place of element i, or of a tile's row and col
  std::string expression;  // the new index of lane t; the layout, if no index was given
  std::string description;
  std::uint64_t extra_bytes = 0;  // of padding: in a whole tile, or up to a warp's last element
  unsigned wavefronts = 0;
};

struct CostedAccess {
  std::string name;  // "warp"; for a tile "row" or "column", and then the worst such warp
  WarpAccess access;
  BankCost cost;
};

struct BankExplanation {
  std::vector<CostedAccess> accesses;
  std::vector<BankFix> fixes;  // empty with no conflict, or if the search found none
  [[nodiscard]] const CostedAccess& worst() const;
};

// `index`, if given, is the expression that `access` came from; the fixes then rewrite it.
[[nodiscard]] BankExplanation explain_banks(const WarpAccess& access, std::string_view index = {});

struct Tile {
  unsigned rows = 32;
  unsigned columns = 32;
  unsigned width_bytes = 4;
  bool is_store = false;
};

// Every warp that walks a row-major tile along its rows, and every one that walks its columns.
[[nodiscard]] BankExplanation explain_tile(const Tile& tile);

}  // namespace bytelane::model
