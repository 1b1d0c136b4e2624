#include <algorithm>
#include <bit>
#include <numeric>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/bank_layout.hpp"
#include "model/index_expression.hpp"
#include "model/warp_access.hpp"

namespace bytelane::model {
namespace {

// Sorted, with no repeats.
std::vector<std::uint32_t> elements_of(const WarpAccess& access) {
  std::vector<std::uint32_t> elements;
  for (const auto& address : access.byte_addresses) {
    if (address) elements.push_back(*address / access.width_bytes);
  }
  std::ranges::sort(elements);
  elements.erase(std::ranges::unique(elements).begin(), elements.end());
  return elements;
}

// Guesses at the array's row length, the likeliest first: the common stride, powers of two, and the
// distances from the first element.
std::vector<std::uint32_t> row_lengths_to_try(const std::vector<std::uint32_t>& elements) {
  std::vector<std::uint32_t> lengths{0};
  for (auto length = std::bit_floor(elements.back()); length > 0; length /= 2) {
    lengths.push_back(length);
  }
  for (const std::uint32_t element : elements) {
    lengths.front() = std::gcd(lengths.front(), element - elements.front());
    if (element > elements.front()) lengths.push_back(element - elements.front());
  }
  return lengths;
}

std::optional<Padding> least_padding(const WarpAccess& access) {
  const auto elements = elements_of(access);
  std::optional<Padding> least;
  for (const std::uint32_t row_elements : row_lengths_to_try(elements)) {
    // A gap longer than its row would more than double the array.
    const auto longest_gap = std::min(row_elements, elements_across_banks(access.width_bytes) - 1);
    for (std::uint32_t gap = 1; gap <= longest_gap; ++gap) {
      const Padding padding{row_elements, gap};
      if (least && padding(elements.back()) >= (*least)(elements.back())) break;
      if (ends_conflicts({&access, 1}, padding)) least = padding;
    }
  }
  return least;
}

std::optional<Swizzle> simplest_swizzle(const WarpAccess& access) {
  const auto index_bits = static_cast<unsigned>(std::bit_width(elements_of(access).back()));
  for (const Swizzle& swizzle : swizzles_to_try(access.width_bytes, index_bits)) {
    // A bit that is flipped by itself, or by a lower one, could merge two elements.
    if (swizzle.source_bit <= swizzle.target_bit) continue;
    if (ends_conflicts({&access, 1}, swizzle)) return swizzle;
  }
  return std::nullopt;
}

// "t * 33", where all lanes lie on such a line.
std::optional<std::string> linear_expression(const WarpAccess& access) {
  const auto element = [&](unsigned lane) {
    return std::int64_t{access.byte_addresses.at(lane).value_or(0) / access.width_bytes};
  };
  const std::int64_t step = element(1) - element(0);
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (!access.byte_addresses.at(lane) || element(lane) != element(0) + (step * lane)) {
      return std::nullopt;
    }
  }
  return fmt::format("t * {}{}", step, element(0) == 0 ? "" : fmt::format(" + {}", element(0)));
}

// Checks the fix by evaluating its text, since that is what the user will paste.
std::optional<BankFix> checked_fix(BankFix fix, const WarpAccess& access, std::string_view index) {
  const auto place_of = [&](std::uint32_t element) {
    return evaluate_expression(fix.layout, {{"i", static_cast<std::int32_t>(element)}});
  };
  const auto elements = elements_of(access);
  std::vector<std::int32_t> places(elements.size());
  std::ranges::transform(elements, places.begin(), place_of);
  const WarpAccess fixed = moved(access, place_of);
  const BankCost cost = bank_cost(fixed);
  if (cost.conflicts() > 0 || !are_distinct(places)) return std::nullopt;

  fix.wavefronts = cost.wavefronts;
  fix.expression = fix.layout;
  if (!index.empty()) {
    const std::string bracketed = fmt::format("({})", trim(index));
    fix.expression = fmt::to_string(fmt::join(split(fix.layout, 'i'), bracketed));
  }
  if (fix.kind == BankFixKind::padding) {
    const auto last_place = static_cast<std::uint32_t>(places.back());
    fix.extra_bytes = std::uint64_t{last_place - elements.back()} * access.width_bytes;
    if (!index.empty()) fix.expression = linear_expression(fixed).value_or(fix.expression);
  }
  return fix;
}

BankFix padding_fix(const Padding& padding) {
  const auto [row, gap] = padding;
  return {.kind = BankFixKind::padding,
          .layout = fmt::format("i + i / {}{}", row, gap == 1 ? "" : fmt::format(" * {}", gap)),
          .description =
              fmt::format("leave {} unused after every {}", format_quantity(gap, "element"), row)};
}

BankFix swizzle_fix(const Swizzle& swizzle) {
  return {.kind = BankFixKind::swizzle,
          .layout = swizzle_text(swizzle, "i", "i"),
          .description =
              fmt::format("permute each block of {} elements; the array must hold whole blocks",
                          swizzle.block_elements())};
}

}  // namespace

BankExplanation explain_banks(const WarpAccess& access, std::string_view index) {
  if (std::ranges::max(access.byte_addresses) >= shared_address_limit) {
    throw bad_input("a shared-memory address is past 1 GiB");
  }
  BankExplanation explanation;
  explanation.accesses.push_back({"warp", access, bank_cost(access)});
  if (explanation.worst().cost.conflicts() == 0) return explanation;
  const auto offer = [&](BankFix fix) {
    if (auto checked = checked_fix(std::move(fix), access, index)) {
      explanation.fixes.push_back(std::move(*checked));
    }
  };
  if (const auto padding = least_padding(access)) offer(padding_fix(*padding));
  if (const auto swizzle = simplest_swizzle(access)) offer(swizzle_fix(*swizzle));
  return explanation;
}

}  // namespace bytelane::model
