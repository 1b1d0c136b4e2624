#include "model/mapping_syntax.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane::model {
namespace {

void check_mapping_size(std::string_view text) {
  if (text.size() > most_mapping_bytes) {
    throw bad_input("a mapping has at most {} characters", most_mapping_bytes);
  }
}

// Adds the level to those `seen`.
DramLevel new_level(std::string_view name, std::vector<DramLevel>& seen) {
  const auto* level = std::ranges::find_if(dram_levels, [&](DramLevel known) {
    return equal_ignoring_case(name_of(known), trim(name));
  });
  if (level == dram_levels.end()) {
    throw bad_input("'{}' in the mapping is not channel, rank, group, bank, row or column", name);
  }
  if (std::ranges::find(seen, *level) != seen.end()) {
    throw bad_input("the mapping has '{}' twice", name);
  }
  seen.push_back(*level);
  return *level;
}

unsigned address_bit(std::string_view text) {
  const int bit = parse_int(text).value_or(-1);
  if (bit < 0 || bit > 63) {
    throw Error(ErrorKind::bad_input,
                fmt::format("'{}' in the mapping is not an address bit from 0 to 63", text),
                "write one bit as 13, an XOR as 13^17, and a run of single bits as 17-32");
  }
  return static_cast<unsigned>(bit);
}

void append_masks(std::vector<std::uint64_t>& masks, std::string_view item) {
  if (const auto ends = split(item, '-'); ends.size() == 2) {
    const unsigned first = address_bit(ends[0]);
    const unsigned last = address_bit(ends[1]);
    if (first > last) throw bad_input("the run '{}' in the mapping must go upwards", item);
    for (unsigned bit = first; bit <= last; ++bit) masks.push_back(std::uint64_t{1} << bit);
    return;
  }
  std::uint64_t mask = 0;
  for (const auto term : split(item, '^')) mask ^= std::uint64_t{1} << address_bit(term);
  masks.push_back(mask);
}

}  // namespace

const char* name_of(DramLevel level) {
  static constexpr std::array names{"channel", "rank", "group", "bank", "row", "column"};
  return names.at(static_cast<std::size_t>(level));
}

std::vector<DramLevel> parse_level_order(std::string_view text) {
  check_mapping_size(text);
  std::vector<DramLevel> order;
  for (const auto name : split(text, ':')) new_level(name, order);
  return order;
}

LevelMasks parse_level_masks(std::string_view text) {
  check_mapping_size(text);
  std::string spaced(text);
  std::ranges::replace(spaced, ';', ' ');
  LevelMasks masks;
  std::vector<DramLevel> seen;
  for (const auto assignment : words(spaced)) {
    const auto sides = split(assignment, '=');
    if (sides.size() != 2) {
      throw bad_input("'{}' in the mapping is not LEVEL=BITS, which has no blanks", assignment);
    }
    auto& of_level = masks.at(static_cast<std::size_t>(new_level(sides[0], seen)));
    for (const auto item : split(sides[1], ',')) append_masks(of_level, item);
  }
  return masks;
}

std::string format_masks(const std::vector<std::uint64_t>& masks) {
  std::vector<std::string> items;
  for (std::size_t at = 0; at < masks.size(); ++at) {
    std::vector<int> bits;
    for (auto rest = masks[at]; rest != 0; rest &= rest - 1) bits.push_back(std::countr_zero(rest));
    items.push_back(fmt::to_string(fmt::join(bits, "^")));
    const std::size_t first = at;
    while (bits.size() == 1 && at + 1 < masks.size() && masks[at + 1] == masks[at] * 2) ++at;
    if (at > first) items.back() += fmt::format("-{}", std::countr_zero(masks[at]));
  }
  return fmt::to_string(fmt::join(items, ","));
}

}  // namespace bytelane::model
