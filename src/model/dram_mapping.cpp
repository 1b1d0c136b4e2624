#include "bytelane/dram_mapping.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "model/dram_presets.hpp"
#include "model/mapping_syntax.hpp"

namespace bytelane::model {
namespace {

constexpr unsigned most_channels = 32;
constexpr unsigned most_ranks = 8;

// Where each level lies in a packed location: room for the largest that the checks let through.
constexpr std::array<unsigned, dram_levels.size() + 1> packed_shifts{0, 8, 12, 16, 20, 44, 60};

struct NamedOrder {
  std::string_view name;
  std::string_view order;
  bool hashes_row = false;
};

constexpr auto named_orders = std::to_array<NamedOrder>({
    {"row-first", "row:rank:bank:group:column:channel"},
    {"group-interleaved", "row:rank:bank:column:group:channel"},
    {"xor-hashed", "row:rank:bank:column:group:channel", true},
});

constexpr std::size_t index_of(DramLevel level) { return static_cast<std::size_t>(level); }
constexpr unsigned bits_for(unsigned count) {
  return static_cast<unsigned>(std::countr_zero(count));
}

// How many bits each level has, and which address bits there are to make them from.
struct AddressShape {
  std::array<unsigned, dram_levels.size()> level_bits;
  unsigned first_bit;
  [[nodiscard]] unsigned end_bit() const {
    return std::accumulate(level_bits.begin(), level_bits.end(), first_bit);
  }
};

unsigned count_bits(const char* noun, std::optional<unsigned> count, std::size_t mapped_bits,
                    unsigned most) {
  if (!count) return static_cast<unsigned>(std::min<std::size_t>(mapped_bits, bits_for(most)));
  if (!std::has_single_bit(*count) || *count > most) {
    throw bad_input("the number of {} must be a power of two, up to {}, not {}", noun, most,
                    *count);
  }
  return bits_for(*count);
}

unsigned odd_factor(const std::optional<unsigned>& channels) {
  if (channels && (*channels == 0 || *channels > most_channels))
    throw bad_input("the model takes 1 to {} channels, not {}", most_channels, *channels);
  return channels ? *channels >> bits_for(*channels) : 1;
}

AddressShape shape_of(const DramDevice& device, const DramChoice& choice, const LevelMasks& given) {
  auto channels = choice.channels;
  if (channels) *channels /= odd_factor(channels);
  return {
      {count_bits("channels", channels, given[index_of(DramLevel::channel)].size(), most_channels),
       count_bits("ranks", choice.ranks, given[index_of(DramLevel::rank)].size(), most_ranks),
       bits_for(device.bank_groups), bits_for(device.banks_per_group), bits_for(device.rows),
       bits_for(device.columns / device.burst_length)},
      bits_for(device.burst_bytes())};
}

LevelMasks masks_in_order(const std::vector<DramLevel>& order, const AddressShape& shape) {
  LevelMasks masks;
  unsigned address_bit = shape.first_bit;
  for (std::size_t at = order.size(); at-- > 0;) {
    const std::size_t level = index_of(order[at]);
    while (masks.at(level).size() < shape.level_bits.at(level)) {
      masks.at(level).push_back(std::uint64_t{1} << address_bit++);
    }
  }
  return masks;
}

// XORs the row bits into the channel, group, bank and rank bits, so that a stride uses many banks.
void hash_row_into_banks(LevelMasks& masks) {
  std::vector<std::uint64_t*> targets;
  for (const auto level :
       {DramLevel::channel, DramLevel::group, DramLevel::bank, DramLevel::rank}) {
    for (auto& mask : masks.at(index_of(level))) targets.push_back(&mask);
  }
  if (targets.empty()) return;
  std::size_t dealt = 0;
  for (const auto row_bit : masks[index_of(DramLevel::row)]) {
    *targets[dealt++ % targets.size()] ^= row_bit;
  }
}

// Gaussian elimination over single bits. A mapping is one-to-one if its masks are independent.
class IndependentMasks {
 public:
  // False if the mask is an XOR of earlier ones.
  bool add(std::uint64_t mask) {
    for (const std::uint64_t known : reduced_) mask = std::min(mask, mask ^ known);
    if (mask != 0) reduced_.push_back(mask);
    return mask != 0;
  }

 private:
  std::vector<std::uint64_t> reduced_;
};

// By default the row is the top bits, and the column the lowest ones that are still free.
void fill_in_row_and_column(LevelMasks& masks, const AddressShape& shape) {
  auto& row = masks[index_of(DramLevel::row)];
  if (row.empty()) {
    const unsigned row_bits = shape.level_bits[index_of(DramLevel::row)];
    for (unsigned bit = shape.end_bit() - row_bits; bit < shape.end_bit(); ++bit) {
      row.push_back(std::uint64_t{1} << bit);
    }
  }
  auto& column = masks[index_of(DramLevel::column)];
  if (!column.empty()) return;
  IndependentMasks taken;
  for (const auto& level : masks) {
    for (const std::uint64_t mask : level) taken.add(mask);
  }
  const unsigned column_bits = shape.level_bits[index_of(DramLevel::column)];
  for (unsigned bit = shape.first_bit; bit < 64 && column.size() < column_bits; ++bit) {
    if (taken.add(std::uint64_t{1} << bit)) column.push_back(std::uint64_t{1} << bit);
  }
}

void check_one_to_one(const LevelMasks& masks, const AddressShape& shape,
                      const DramDevice& device) {
  for (const DramLevel level : dram_levels) {
    const std::size_t given = masks.at(index_of(level)).size();
    const unsigned needed = shape.level_bits.at(index_of(level));
    if (given == needed) continue;
    throw Error(ErrorKind::bad_input,
                fmt::format("the mapping has {} for the {}, but this {} memory needs {}",
                            format_quantity(given, "bit"), name_of(level), device.name, needed),
                "a published mapping fits only its own kind of device, channels and ranks");
  }
  const std::uint64_t usable =
      (std::uint64_t{1} << shape.end_bit()) - (std::uint64_t{1} << shape.first_bit);
  IndependentMasks taken;
  for (const DramLevel level : dram_levels) {
    for (const std::uint64_t mask : masks.at(index_of(level))) {
      if ((mask & ~usable) != 0) {
        throw bad_input("the mapping's {} uses {}, but only bits {} to {} choose a burst",
                        name_of(level), format_masks({mask}), shape.first_bit, shape.end_bit() - 1);
      }
      if (!taken.add(mask)) {
        throw bad_input("the mapping is not one-to-one: the {}'s '{}' follows from other bits",
                        name_of(level), format_masks({mask}));
      }
    }
  }
}

LevelMasks masks_for(std::string_view text, const DramDevice& device, const DramChoice& choice) {
  LevelMasks masks;
  if (contains(text, "=")) masks = parse_level_masks(text);
  const AddressShape shape = shape_of(device, choice, masks);
  const auto* named = std::ranges::find(named_orders, text, &NamedOrder::name);
  if (named != named_orders.end()) {
    masks = masks_in_order(parse_level_order(named->order), shape);
    if (named->hashes_row) hash_row_into_banks(masks);
  } else if (contains(text, "=")) {
    fill_in_row_and_column(masks, shape);
  } else if (contains(text, ":")) {
    masks = masks_in_order(parse_level_order(text), shape);
  } else {
    throw Error(ErrorKind::bad_input, fmt::format("unknown mapping '{}'", text),
                fmt::format("the named ones are {}", fmt::join(dram_mapping_names(), ", ")));
  }
  check_one_to_one(masks, shape, device);
  return masks;
}

// The address bit above the channel's bits.
unsigned bit_above_channel(std::string_view text, const AddressShape& shape) {
  if (contains(text, "=")) {
    throw Error(ErrorKind::bad_input,
                "a mapping of XOR functions can only choose among a power of two channels",
                "use row-first, group-interleaved, xor-hashed or an order of the levels");
  }
  const auto* named = std::ranges::find(named_orders, text, &NamedOrder::name);
  const auto order = parse_level_order(named != named_orders.end() ? named->order : text);
  const auto channel = std::ranges::find(order, DramLevel::channel);
  if (channel == order.end()) throw bad_input("the mapping has no place for the channel");
  return std::accumulate(channel, order.end(), shape.first_bit, [&](unsigned bit, DramLevel level) {
    return bit + shape.level_bits.at(index_of(level));
  });
}

std::uint64_t packed_location(const LevelMasks& masks, std::uint64_t address) {
  std::uint64_t packed = 0;
  for (std::size_t level = 0; level < masks.size(); ++level) {
    unsigned shift = packed_shifts.at(level);
    for (const std::uint64_t mask : masks.at(level)) {
      packed |= static_cast<std::uint64_t>(std::popcount(address & mask) % 2) << shift++;
    }
  }
  return packed;
}

}  // namespace

std::vector<std::string> dram_mapping_names() {
  std::vector<std::string> names;
  names.reserve(named_orders.size() + published_mappings().size());
  for (const auto& named : named_orders) names.emplace_back(named.name);
  for (const auto& published : published_mappings()) names.push_back(published.name);
  return names;
}

DramMemory::DramMemory(const DramChoice& choice) : mapping_name_(choice.mapping) {
  std::string_view text = choice.mapping;
  std::string_view usual_device = "ddr4-2400";
  for (const auto& published : published_mappings()) {
    if (published.name != choice.mapping) continue;
    text = published.bits;
    usual_device = published.device;
    mapping_note_ = trim(fmt::format("{} is one machine's mapping, as published in {}. {}",
                                     published.name, published.source, published.caveat));
  }
  device_ = choice.device ? *choice.device : dram_preset(usual_device);
  check_dram_device(device_);
  channel_sets_ = odd_factor(choice.channels);
  if (channel_sets_ > 1 && (contains(text, "=") || contains(text, ":") ||
                            std::ranges::count(named_orders, text, &NamedOrder::name) > 0)) {
    divided_bit_ = bit_above_channel(text, shape_of(device_, choice, {}));
    mapping_note_ = fmt::format(
        "The address from bit {} up is divided by {}. The remainder chooses among the channels, "
        "and the bits shown are the "
        "quotient's. Real controllers do this in ways of their own.",
        divided_bit_, channel_sets_);
  }
  masks_ = masks_for(text, device_, choice);

  // The mapping is linear, so a location is the XOR of what each address bit gives alone.
  for (unsigned shift = 0; (capacity_bytes() - 1) >> shift != 0; shift += 8) {
    auto& table = packed_by_byte_.emplace_back();
    for (unsigned value = 1; value < table.size(); ++value) {
      const unsigned top = std::bit_floor(value);
      table.at(value) = value == top ? packed_location(masks_, std::uint64_t{value} << shift)
                                     : table.at(top) ^ table.at(value - top);
    }
  }
}

std::string DramMemory::address_bits(DramLevel level) const { return format_masks(masks(level)); }

std::uint64_t DramMemory::capacity_bytes() const {
  return std::uint64_t{device_.row_bytes()} * device_.rows * device_.banks() * ranks() * channels();
}

DramLocation DramMemory::locate(std::uint64_t address) const {
  std::uint64_t packed = 0;
  if (channel_sets_ > 1) {
    const std::uint64_t upper = address >> divided_bit_;
    packed = (upper % channel_sets_) << masks(DramLevel::channel).size();
    address = (address ^ (upper << divided_bit_)) | ((upper / channel_sets_) << divided_bit_);
  }
  for (const auto& table : packed_by_byte_) {
    packed ^= table[static_cast<std::uint8_t>(address)];
    address >>= 8U;
  }
  const auto field = [packed](std::size_t level) {
    const unsigned bits = packed_shifts[level + 1] - packed_shifts[level];
    return static_cast<unsigned>(packed >> packed_shifts[level]) & ((1U << bits) - 1);
  };
  return {field(0), field(1), field(2), field(3), field(4), field(5)};
}

AddressExplanation explain_address(const DramMemory& memory, std::uint64_t address,
                                   std::uint64_t size_bytes) {
  if (size_bytes == 0) throw bad_input("an access has at least one byte");
  const DramDevice& device = memory.device();
  const DramLocation location = memory.locate(address);
  const unsigned bus_bytes = device.bus_bits / 8;
  const auto first = static_cast<unsigned>(address % device.burst_bytes());
  std::vector<BurstByte> bytes;
  for (unsigned at = first; at < device.burst_bytes() && at - first < size_bytes; ++at) {
    const unsigned first_pin = at % bus_bytes * 8;
    const unsigned last_pin = first_pin + 7;
    bytes.push_back({.address = address + (at - first),
                     .beat = at / bus_bytes,
                     .chip_column = (location.column * device.burst_length) + (at / bus_bytes),
                     .first_chip = first_pin / device.chip_bits,
                     .last_chip = last_pin / device.chip_bits,
                     .first_array = first_pin % device.chip_bits,
                     .last_array = last_pin % device.chip_bits});
  }
  return {memory, address, size_bytes, location, std::move(bytes)};
}

}  // namespace bytelane::model
