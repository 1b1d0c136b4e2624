#include "model/warp_access.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "bytelane/bank_model.hpp"
#include "model/index_expression.hpp"

namespace bytelane::model {
namespace {

constexpr std::size_t most_address_list_bytes = 4096;

std::int32_t value_for_lane(std::string_view expression, unsigned lane) {
  return evaluate_expression(expression, {{"t", static_cast<std::int32_t>(lane)}});
}

}  // namespace

void check_access_width(unsigned width_bytes) {
  if (!std::has_single_bit(width_bytes) || width_bytes > 16) {
    throw bad_input("the width is 1, 2, 4, 8 or 16 bytes, not {}", width_bytes);
  }
}

WarpAccess warp_access(std::string_view index, unsigned width_bytes, std::string_view active) {
  check_access_width(width_bytes);
  WarpAccess access{.width_bytes = width_bytes};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (value_for_lane(active, lane) == 0) continue;
    const std::int32_t element = value_for_lane(index, lane);
    if (element < 0 || std::cmp_greater_equal(element, shared_address_limit / width_bytes)) {
      throw ExpressionError(fmt::format("for t = {}, the index is {}: {}", lane,
                                        element < 0 ? "negative" : "past 1 GiB", element),
                            std::string(index), 0);
    }
    access.byte_addresses.at(lane) = static_cast<std::uint32_t>(element) * width_bytes;
  }
  return access;
}

WarpAccess parse_warp_addresses(std::string_view list, unsigned width_bytes,
                                std::string_view active) {
  check_access_width(width_bytes);
  if (list.size() > most_address_list_bytes) {
    throw bad_input("a list of addresses has at most {} characters", most_address_list_bytes);
  }
  std::string spaced(list);
  std::ranges::replace(spaced, ',', ' ');
  const auto items = words(spaced);
  if (items.size() != warp_lanes) {
    throw Error(ErrorKind::bad_input,
                fmt::format("a warp has {} addresses, not {}", warp_lanes, items.size()),
                "write - for an inactive lane");
  }
  WarpAccess access{.width_bytes = width_bytes};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (items[lane] == "-") continue;
    const auto address = parse_unsigned(items[lane]);
    if (!address || *address >= shared_address_limit) {
      throw bad_input("lane {}: '{}' is not a byte address below 1 GiB", lane, items[lane]);
    }
    if (value_for_lane(active, lane) == 0) continue;
    access.byte_addresses.at(lane) = static_cast<std::uint32_t>(*address);
  }
  return access;
}

}  // namespace bytelane::model
