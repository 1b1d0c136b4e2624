#include "diagnose/memory_layout.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "base/units.hpp"
#include "diagnose/dimm_locators.hpp"
#include "events/controller_table.hpp"

namespace bytelane {
namespace {

using Slots = std::vector<Dimm>;

constexpr auto give_the_peak = "give it as --peak: MT/s x 8 bytes x the channels that have a DIMM";

bool holds_dram(const Dimm& slot) { return slot.is_present && slot.is_dram; }
int dimms_in(const Slots& slots) {
  return static_cast<int>(std::ranges::count_if(slots, holds_dram));
}

// Empty if the slots cannot be told apart.
std::vector<Slots> slots_by_socket(const DimmInventory& inventory, const Slots& slots) {
  std::vector<Slots> sockets;
  if (const auto keys = socket_keys(slots); !keys.empty()) {
    std::map<std::string, Slots> by_key;
    for (std::size_t at = 0; at < slots.size(); ++at) by_key[keys[at]].push_back(slots[at]);
    for (auto& entry : by_key) sockets.push_back(std::move(entry.second));
  } else {
    const auto count = static_cast<std::size_t>(std::max(inventory.cpu_sockets, 1));
    if (slots.size() % count != 0) return {};
    sockets.resize(count);
    for (std::size_t at = 0; at < slots.size(); ++at)
      sockets[at * count / slots.size()].push_back(slots[at]);
  }
  // The slots of an absent CPU are no loss.
  if (std::ssize(sockets) > inventory.filled_cpu_sockets) {
    std::erase_if(sockets, [](const Slots& socket) { return dimms_in(socket) == 0; });
  }
  return sockets;
}

std::optional<SocketMemory> by_locators(const Slots& slots) {
  const auto keys = channel_keys(slots);
  if (keys.empty()) return std::nullopt;
  std::vector<std::string> order;
  SocketMemory socket{.dimms = dimms_in(slots)};
  auto& has_dimm = socket.channels.has_dimm;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    const auto channel =
        static_cast<std::size_t>(std::ranges::find(order, keys[at]) - order.begin());
    if (channel == order.size()) {
      order.push_back(keys[at]);
      has_dimm.push_back(false);
    }
    if (holds_dram(slots[at])) has_dimm[channel] = true;
  }
  socket.channels.populated = static_cast<int>(std::ranges::count(has_dimm, true));
  socket.possible_channels = static_cast<int>(order.size());
  return socket;
}

// Workstation parts share their model numbers with servers, and have fewer channels.
std::optional<int> channels_of_cpu(const CpuIdentity& cpu, const Slots& slots) {
  const ControllerTable* table = controller_table_for(cpu);
  if (table == nullptr || !table->channels_per_socket) return std::nullopt;
  const int channels = *table->channels_per_socket;
  const bool is_cut_down =
      std::ranges::any_of(std::array{" W-", " w3-", " w5-", " w7-", "Threadripper", "Core(TM)",
                                     " D-", " E7-", "E5-14", "E5-24", "EPYC 3", "EPYC 8"},
                          [&](const char* mark) { return contains(cpu.name, mark); });
  if ((is_cut_down && channels > 2) || std::ssize(slots) % channels != 0) return std::nullopt;
  return channels;
}

void count_channels(MemoryLayout& layout, const DimmInventory& inventory,
                    const std::vector<Slots>& sockets, const std::vector<int>& edac_channels) {
  using enum MemoryLayout::Basis;
  for (const auto basis : {locators, edac, cpu}) {
    layout.sockets.clear();
    for (std::size_t at = 0; at < sockets.size(); ++at) {
      const int dimms = dimms_in(sockets[at]);
      const auto possible = channels_of_cpu(inventory.cpu, sockets[at]);
      if (basis == locators) {
        if (auto socket = by_locators(sockets[at])) layout.sockets.push_back(std::move(*socket));
      } else if (basis == edac && edac_channels.size() == sockets.size() &&
                 edac_channels[at] <= dimms) {
        layout.sockets.push_back({dimms, SocketChannels{edac_channels[at]}, possible});
      } else if (basis == cpu && possible) {
        // Boards' manuals fill every channel before the second slot of any.
        layout.sockets.push_back({dimms, SocketChannels{std::min(dimms, *possible)}, possible});
      }
    }
    layout.basis = basis;
    if (!sockets.empty() && layout.sockets.size() == sockets.size()) return;
  }
  layout.sockets.clear();
  layout.basis = unknown;
}

// Returns why a channel's rate is unclear.
std::optional<Reason> find_channel_rate(MemoryLayout& layout, Slots dimms) {
  std::erase_if(dimms, [](const Dimm& slot) { return !holds_dram(slot); });
  if (dimms.empty()) return Reason{"the firmware lists no DIMM", give_the_peak};
  layout.rated_megatransfers =
      std::ranges::min(dimms, {}, &Dimm::rated_megatransfers).rated_megatransfers;
  const Dimm slowest = std::ranges::min(dimms, {}, &Dimm::configured_megatransfers);
  if (!slowest.configured_megatransfers) {
    return Reason{"the firmware does not say at what speed the DIMMs run", give_the_peak};
  }
  const int speed = *slowest.configured_megatransfers;
  if ((slowest.type == "DDR4" && speed < 1333) || (slowest.type == "DDR5" && speed < 3200)) {
    return Reason{fmt::format("{} is no speed of {}, and may be its clock", speed, slowest.type),
                  give_the_peak};
  }
  layout.megatransfers = speed;
  // Some firmware counts the ECC bits, and much of it misstates the width of soldered memory.
  if (std::ranges::any_of(dimms, [](const Dimm& dimm) {
        return dimm.type.starts_with("LP") ||
               (dimm.data_bits != 64 && dimm.data_bits != 72 && dimm.data_bits != 80);
      })) {
    return Reason{
        "the memory is not made of 64-bit DIMMs, and the firmware's widths cannot be relied on",
        give_the_peak};
  }
  layout.channel_bytes_per_second = speed * 1e6 * 8;
  return std::nullopt;
}

}  // namespace

std::optional<int> MemoryLayout::populated_channels() const {
  if (sockets.empty()) return std::nullopt;
  int channels = 0;
  for (const SocketMemory& socket : sockets) channels += socket.channels.populated;
  return channels;
}

std::optional<double> MemoryLayout::peak_bytes_per_second() const {
  const int channels = populated_channels().value_or(0);
  if (channels == 0 || !channel_bytes_per_second) return std::nullopt;
  return channels * *channel_bytes_per_second;
}

MemoryLayout lay_out(const DimmInventory& inventory, const std::vector<int>& edac_channels) {
  MemoryLayout layout{.slots = inventory.slots,
                      .dimms = dimms_in(inventory.slots),
                      .may_lack_slots = inventory.may_lack_slots};
  if (!inventory.cpu.name.empty()) layout.cpu = describe(inventory.cpu);
  // The firmware's own flash chip has no place among the slots; persistent memory has.
  Slots slots = inventory.slots;
  std::erase_if(slots,
                [](const Dimm& slot) { return !slot.is_dram && slot.size_bytes < (1U << 30U); });
  layout.unclear = find_channel_rate(layout, slots);
  count_channels(layout, inventory, slots_by_socket(inventory, slots), edac_channels);
  if (!layout.unclear && layout.sockets.empty()) {
    layout.unclear = {
        "the slots' names do not tell which of them share a channel",
        layout.cpu.empty() ? "add the CPU: sudo dmidecode -t processor -t memory" : give_the_peak};
  }
  return layout;
}

std::vector<Finding> layout_findings(const MemoryLayout& layout) {
  std::vector<Finding> findings;
  if (layout.may_lack_slots) {
    findings.push_back({"channels_uncertain", Severity::warning, "DIMMs",
                        "dmidecode's output is cut off among the slots, so the peak may be too low",
                        "give it whole"});
  }
  const int populated = layout.populated_channels().value_or(0);
  int empty = 0;
  for (const SocketMemory& socket : layout.sockets) {
    empty += std::max(0, socket.possible_channels.value_or(0) - socket.channels.populated);
  }
  if (empty > 0 && layout.channel_bytes_per_second) {
    const double rate = *layout.channel_bytes_per_second;
    findings.push_back(
        {"channels_unpopulated", Severity::note, "DIMMs",
         fmt::format("{} of {} channels have no DIMM{}, which gives away {:.1f} of {:.1f} GB/s",
                     empty, populated + empty,
                     layout.basis == MemoryLayout::Basis::cpu ? " (inferred)" : "",
                     empty * rate / 1e9, (populated + empty) * rate / 1e9),
         "for the same capacity, use one smaller DIMM in every channel"});
  }
  const int speed = layout.megatransfers.value_or(0);
  if (const int rated = layout.rated_megatransfers.value_or(0); speed > 0 && rated > speed + 10) {
    findings.push_back(
        {"dimm_below_rated_speed", Severity::note, "DIMMs",
         fmt::format("rated for {} MT/s, they run at {}, which is {} less", rated, speed,
                     format_percent(1 - (static_cast<double>(speed) / rated))),
         layout.dimms > populated && populated > 0
             ? "the CPU's own limit, or two DIMMs on a channel, can cause that; else see the "
               "firmware's memory settings"
             : "the CPU's own limit can cause that; else see the firmware's memory settings"});
  }
  return findings;
}

}  // namespace bytelane
