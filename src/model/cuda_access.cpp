#include "model/cuda_access.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/expression.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "model/bank_layout.hpp"
#include "model/bank_tile.hpp"
#include "model/index_expression.hpp"
#include "model/warp_access.hpp"

namespace bytelane::model {
namespace {

constexpr unsigned most_block_threads = 1024;

// What stands between the brackets of "name[a][b]".
std::vector<std::string> subscripts_of(std::string_view text) {
  if (text.size() > most_expression_bytes)
    throw bad_input("an expression has at most {} characters", most_expression_bytes);
  std::vector<std::string> subscripts;
  for (auto rest = text.substr(std::min(text.find('['), text.size()));
       !rest.empty() && rest != ";";) {
    const auto close = rest.find_first_of("[]", 1);
    if (!rest.starts_with('[') || close == std::string_view::npos || rest[close] != ']')
      throw bad_input("'{}' is not an array with its subscripts, such as tile[32][33]", text);
    subscripts.emplace_back(trim(rest.substr(1, close - 1)));
    rest = trim(rest.substr(close + 1));
  }
  return subscripts;
}

std::optional<unsigned> width_of_type(std::string_view type) {
  static const std::map<unsigned, std::string_view> types{
      {1, "char bool int8_t uint8_t"},
      {2, "short half __half __nv_bfloat16 int16_t uint16_t"},
      {4, "float int unsigned half2 __half2 int32_t uint32_t uint"},
      {8, "double long float2 int2 uint2 int64_t uint64_t size_t"},
      {16, "float4 int4 uint4 double2"}};
  for (const auto& [bytes, names] : types) {
    if (std::ranges::count(words(names), type) > 0) return bytes;
  }
  return std::nullopt;
}

class BlockThread {
 public:
  BlockThread(const BlockShape& block, unsigned number) : block_(block), number_(number) {}

  [[nodiscard]] std::int32_t value_of(std::string_view expression) const {
    const auto [x, y, z] = block_;
    const auto whole = [](unsigned value) { return static_cast<std::int32_t>(value); };
    const std::array<Variable, 8> variables{{{"threadIdx.x", whole(number_ % x), true},
                                             {"threadIdx.y", whole(number_ / x % y), true},
                                             {"threadIdx.z", whole(number_ / x / y), true},
                                             {"blockDim.x", whole(x), true},
                                             {"blockDim.y", whole(y), true},
                                             {"blockDim.z", whole(z), true},
                                             {"warpSize", whole(warp_lanes)},
                                             {"t", whole(number_ % warp_lanes)}}};
    return evaluate_with(expression, variables);
  }

  [[nodiscard]] std::uint32_t element(const std::vector<std::string>& subscripts,
                                      const std::vector<unsigned>& extents) const {
    std::uint32_t element = 0;
    for (std::size_t at = 0; at < subscripts.size(); ++at) {
      const std::int32_t index = value_of(subscripts[at]);
      if (index < 0 || std::cmp_greater_equal(index, extents[at])) {
        throw ExpressionError(
            fmt::format("for thread {} of the block, the index is {}, outside 0 to {}", number_,
                        index, extents[at] - 1),
            subscripts[at], 0);
      }
      element = (element * extents[at]) + static_cast<std::uint32_t>(index);
    }
    return element;
  }

 private:
  BlockShape block_;
  unsigned number_;
};

std::vector<WarpAccess> warps_of(const BlockAccess& access,
                                 const std::vector<std::string>& subscripts,
                                 const std::vector<unsigned>& extents) {
  std::vector<WarpAccess> warps;
  for (unsigned number = 0; number < access.block[0] * access.block[1] * access.block[2];
       ++number) {
    const BlockThread thread(access.block, number);
    if (number % warp_lanes == 0)
      warps.push_back({.width_bytes = access.width_bytes, .is_store = access.is_store});
    if (thread.value_of(access.active) != 0) {
      warps.back().byte_addresses.at(number % warp_lanes) =
          thread.element(subscripts, extents) * access.width_bytes;
    }
  }
  const auto is_idle = [](const WarpAccess& warp) {
    return !std::ranges::max(warp.byte_addresses);
  };
  if (!std::ranges::all_of(warps, is_idle)) std::erase_if(warps, is_idle);
  return warps;
}

// The fixes for the worst warp, kept only if they fix the other warps too.
std::vector<BankFix> flat_fixes(const WarpAccess& worst, std::span<const WarpAccess> warps,
                                const std::string& index) {
  std::vector<BankFix> fixes = explain_banks(worst).fixes;
  std::erase_if(fixes, [&](const BankFix& fix) {
    return !ends_conflicts(warps, [&](std::uint32_t element) {
      return evaluate_expression(fix.layout, {{"i", static_cast<std::int32_t>(element)}});
    });
  });
  for (BankFix& fix : fixes)
    fix.expression = fmt::to_string(fmt::join(split(fix.layout, 'i'), "(" + index + ")"));
  return fixes;
}

Tile tile_of_array(const SharedArray& array, const BlockAccess& access) {
  std::uint64_t rows = 1;
  for (const unsigned extent : std::span(array.extents).first(array.extents.size() - 1))
    rows = std::min<std::uint64_t>(rows * extent, 1U << 30U);
  const Tile tile{static_cast<unsigned>(rows), array.extents.back(), access.width_bytes,
                  access.is_store};
  check_tile(tile);
  return tile;
}

std::vector<BankFix> array_fixes(const SharedArray& array, const Tile& tile,
                                 std::span<const WarpAccess> warps) {
  std::vector<BankFix> fixes = tile_fixes(tile, warps);
  for (BankFix& fix : fixes) {
    if (fix.kind != BankFixKind::padding) continue;
    std::vector<unsigned> extents = array.extents;
    extents.back() += static_cast<unsigned>(fix.extra_bytes / tile.rows / tile.width_bytes);
    fix.description = fmt::format("declare it as {}[{}]", array.name, fmt::join(extents, "]["));
  }
  return fixes;
}

}  // namespace

SharedArray parse_shared_array(std::string_view declaration) {
  SharedArray array;
  for (const std::string& extent : subscripts_of(trim(declaration))) {
    const std::int32_t elements = evaluate_expression(extent, {});
    if (elements < 1) throw bad_input("an array has at least one element, not {}", elements);
    array.extents.push_back(static_cast<unsigned>(elements));
  }
  if (array.extents.empty()) throw bad_input("'{}' has no size, as in tile[32][33]", declaration);
  const std::string_view head = declaration.substr(0, declaration.find('['));
  const auto star = head.rfind('*');
  auto names = words(star == std::string_view::npos ? head : head.substr(star + 1));
  std::erase_if(names, [](std::string_view word) {
    return word == "__shared__" || word == "volatile" || word == "static";
  });
  array.name = "tile";
  if (!names.empty() && !width_of_type(names.back())) {
    array.name = names.back();
    names.pop_back();
  }
  if (star != std::string_view::npos) {
    array.width_bytes = 8;
  } else if (!names.empty()) {
    // "unsigned long long int" is as wide as a long.
    if (names.size() > 1 && names.back() == "int" && width_of_type(names[names.size() - 2]))
      names.pop_back();
    array.width_bytes = width_of_type(names.back());
    if (!array.width_bytes) {
      throw Error(ErrorKind::bad_input,
                  fmt::format("the size of a '{}' is not known", names.back()),
                  "leave the type out, and give --width");
    }
  }
  return array;
}

BlockShape parse_block_shape(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace_if(
      spaced,
      [](char letter) {
        return contains("x,()", {&letter, 1});
      },
      ' ');
  const auto sides = words(spaced);
  BlockShape block{1, 1, 1};
  std::uint64_t threads = sides.empty() || sides.size() > block.size() ? 0 : 1;
  for (std::size_t at = 0; at < sides.size() && threads > 0; ++at) {
    block.at(at) = static_cast<unsigned>(
        std::min<std::uint64_t>(parse_unsigned(sides[at]).value_or(0), most_block_threads + 1));
    threads *= block.at(at);
  }
  if (threads == 0 || threads > most_block_threads) {
    throw bad_input("a block is a shape such as 32x8, of 1 to {} threads, not '{}'",
                    most_block_threads, text);
  }
  return block;
}

BankExplanation explain_block(const BlockAccess& access) {
  check_access_width(access.width_bytes);
  auto subscripts = subscripts_of(trim(access.index));
  if (subscripts.empty()) subscripts = {std::string(trim(access.index))};
  if (subscripts.size() != (access.array ? access.array->extents.size() : 1)) {
    throw Error(ErrorKind::bad_input,
                fmt::format("'{}' needs an array with as many dimensions", access.index),
                "for example: --tile 'float tile[32][33]' --index 'tile[threadIdx.x][0]'");
  }
  const Tile tile = access.array ? tile_of_array(*access.array, access) : Tile{};
  const auto warps =
      warps_of(access, subscripts,
               access.array ? access.array->extents
                            : std::vector{shared_address_limit / access.width_bytes});
  BankExplanation explanation{{worst_warp("warp", warps)}};
  if (explanation.worst().cost.conflicts() == 0) return explanation;
  explanation.fixes = access.array && subscripts.size() > 1
                          ? array_fixes(*access.array, tile, warps)
                          : flat_fixes(explanation.worst().access, warps, subscripts.front());
  return explanation;
}

}  // namespace bytelane::model
