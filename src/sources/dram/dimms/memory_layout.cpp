#include "sources/dram/dimms/memory_layout.hpp"

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "sources/dram/dimms/cpu_channels.hpp"
#include "sources/dram/dimms/dimm_locators.hpp"

namespace bytelane {
namespace {

using Slots = std::vector<Dimm>;

constexpr int channel_bits = 64;
constexpr auto dimm_findings_place = "DIMMs";
constexpr auto give_the_peak = "give it as --peak: MT/s x 8 bytes x the channels that have a DIMM";
constexpr auto give_the_bus_peak =
    "give it as --peak: MT/s x the whole bus's width in bytes, from the machine's data sheet";
constexpr auto add_the_cpu = "add the CPU: sudo dmidecode -t processor -t memory";

bool holds_dram(const Dimm& slot) { return slot.is_present && slot.is_dram; }
int dimms_in(const Slots& slots) {
  return static_cast<int>(std::ranges::count_if(slots, holds_dram));
}

bool is_low_power(const Dimm& dimm) { return dimm.type.starts_with("LP"); }

// Some firmware counts the ECC bits.
bool is_channel_wide_dimm(const Dimm& dimm) {
  return !is_low_power(dimm) &&
         (dimm.data_bits == 64 || dimm.data_bits == 72 || dimm.data_bits == 80);
}

// Without keys, the slots are taken to be in the sockets' order. Empty if they do not divide.
std::vector<Slots> slots_by_socket(const Slots& slots, const SlotKeys& keys, int cpu_sockets) {
  std::vector<Slots> sockets;
  if (!keys.empty()) {
    std::map<std::string, Slots> by_key;
    for (std::size_t at = 0; at < slots.size(); ++at) by_key[keys[at]].push_back(slots[at]);
    for (auto& entry : by_key) sockets.push_back(std::move(entry.second));
    return sockets;
  }
  const auto count = static_cast<std::size_t>(std::max(cpu_sockets, 1));
  if (slots.size() % count != 0) return {};
  sockets.resize(count);
  for (std::size_t at = 0; at < slots.size(); ++at)
    sockets[at * count / slots.size()].push_back(slots[at]);
  return sockets;
}

// Counts each socket's channels from the firmware's list, and checks them against the CPU model.
class ChannelCounter {
 public:
  ChannelCounter(const DimmInventory& inventory, Slots slots, MemoryLayout& layout)
      : slots_(std::move(slots)),
        cpu_(channels_of_cpu(inventory.cpu)),
        cpus_(inventory.filled_cpu_sockets),
        cpu_sockets_(inventory.cpu_sockets),
        layout_(&layout) {
    if (inventory.cpu.name.empty() && !cpu_ && has_client_controllers(slots_))
      cpu_ = CpuChannels{2, false};
    // Such a CPU is single-socket, though some firmware lists each of its cores.
    if (cpu_ && cpu_->most <= 2) cpus_ = cpu_sockets_ = 1;
  }

  // These return why they could not.
  std::optional<Reason> count_by_widths(const Slots& dimms) {
    const int width = dimms.front().data_bits.value_or(0);
    const auto bits = std::ssize(dimms) * width;
    const bool is_uniform = std::ranges::count(dimms, width, &Dimm::data_bits) == std::ssize(dimms);
    if (!cpu_ || !is_uniform || cpus_ > 1) {
      return Reason{
          "the memory is not made of 64-bit DIMMs, and the firmware's widths cannot be checked",
          layout_->cpu.empty() ? add_the_cpu : give_the_bus_peak};
    }
    // Much firmware lists only some of the chips, or gives each the width of a DIMM.
    const int bus_bits = cpu_->most * channel_bits;
    const bool is_half_fitted = is_low_power(dimms.front()) && 2 * bits == bus_bits &&
                                bits % channel_bits == 0 && slots_.size() == 2 * dimms.size();
    if (bits != bus_bits && !is_half_fitted) {
      return Reason{fmt::format("the firmware's widths add up to {} bits, but the CPU has {}", bits,
                                bus_bits),
                    give_the_bus_peak};
    }
    layout_->basis = MemoryLayout::Basis::widths;
    layout_->sockets = {{dimms_in(dimms), SocketChannels{static_cast<int>(bits / channel_bits)}}};
    return std::nullopt;
  }

  std::optional<Reason> count_by_slots(const std::vector<int>& edac_channels) {
    auto sockets = slots_by_socket(slots_, socket_keys(slots_, cpus_), cpu_sockets_);
    const std::string cpus = format_quantity(static_cast<std::size_t>(cpus_), "CPU");
    if (!sockets.empty() && std::ssize(sockets) < cpus_) {
      return Reason{fmt::format("the list has slots for only {} of {}", sockets.size(), cpus),
                    give_the_peak};
    }
    // The slots of an empty CPU socket do not count as unused channels.
    if (std::ssize(sockets) > cpus_)
      std::erase_if(sockets, [](const Slots& socket) { return dimms_in(socket) == 0; });
    if (cpus_ > 0 && std::ssize(sockets) > cpus_) {
      return Reason{
          fmt::format("the list has DIMMs on {} sockets, but only {}", sockets.size(), cpus),
          give_the_peak};
    }
    using enum MemoryLayout::Basis;
    for (const auto basis : {locators, edac, cpu}) {
      std::vector<SocketMemory> counted;
      for (std::size_t at = 0; at < sockets.size(); ++at) {
        const int by_edac = edac_channels.size() == sockets.size() ? edac_channels[at] : 0;
        if (auto socket = count_socket(basis, sockets[at], by_edac))
          counted.push_back(std::move(*socket));
      }
      if (!sockets.empty() && counted.size() == sockets.size())
        return accept(basis, std::move(counted));
    }
    return Reason{"the slots' names do not tell which of them share a channel",
                  layout_->cpu.empty() ? add_the_cpu : give_the_peak};
  }

 private:
  [[nodiscard]] std::optional<SocketMemory> count_socket(MemoryLayout::Basis basis,
                                                         const Slots& slots, int by_edac) const {
    if (basis == MemoryLayout::Basis::locators) return by_locators(slots);
    const int dimms = dimms_in(slots);
    const bool fits_cpu = cpu_ && cpu_->is_exact && std::ssize(slots) % cpu_->most == 0 &&
                          std::ssize(slots) / cpu_->most <= most_slots_per_channel;
    const auto possible = fits_cpu ? most_channels() : std::nullopt;
    if (basis == MemoryLayout::Basis::edac) {
      if (by_edac == 0 || by_edac > dimms) return std::nullopt;
      return SocketMemory{dimms, SocketChannels{by_edac}, possible};
    }
    if (!possible) return std::nullopt;
    // Boards' manuals fill every channel before the second slot of any.
    return SocketMemory{dimms, SocketChannels{std::min(dimms, *possible)}, possible};
  }

  [[nodiscard]] std::optional<int> most_channels() const {
    return cpu_ ? std::optional(cpu_->most) : std::nullopt;
  }

  [[nodiscard]] std::optional<SocketMemory> by_locators(const Slots& slots) const {
    const SlotKeys keys = channel_keys(slots, most_channels());
    if (keys.empty()) return std::nullopt;
    std::map<std::string, std::size_t> positions;
    std::vector<bool> has_dimm;
    for (std::size_t at = 0; at < slots.size(); ++at) {
      if (keys[at].empty()) continue;
      const auto [position, is_new] = positions.try_emplace(keys[at], has_dimm.size());
      if (is_new) has_dimm.push_back(false);
      if (holds_dram(slots[at])) has_dimm[position->second] = true;
    }
    const auto named = static_cast<int>(has_dimm.size());
    const int most = most_channels().value_or(named);
    SocketMemory socket{dimms_in(slots),
                        SocketChannels{static_cast<int>(std::ranges::count(has_dimm, true))},
                        std::min(named, most)};
    if (std::ranges::count(keys, "") > 0) {
      // Each nameless slot may be a channel of its own.
      if (cpu_ && cpu_->is_exact)
        socket.possible_channels = std::min(most, static_cast<int>(slots.size()));
    } else if (named <= most) {
      socket.channels.has_dimm = std::move(has_dimm);
    }
    return socket;
  }

  std::optional<Reason> accept(MemoryLayout::Basis basis, std::vector<SocketMemory> sockets) {
    for (const SocketMemory& socket : sockets) {
      if (!cpu_ || socket.channels.populated <= cpu_->most) continue;
      return Reason{fmt::format("the firmware lists DIMMs on {} channels of a CPU that has {}",
                                socket.channels.populated, cpu_->most),
                    give_the_peak};
    }
    layout_->basis = basis;
    layout_->sockets = std::move(sockets);
    return std::nullopt;
  }

  Slots slots_;
  std::optional<CpuChannels> cpu_;
  int cpus_;
  int cpu_sockets_;
  MemoryLayout* layout_;
};

// Returns why it is unclear.
std::optional<Reason> find_speed(MemoryLayout& layout, const Slots& dimms, const CpuIdentity& cpu) {
  layout.rated_megatransfers =
      std::ranges::min(dimms, {}, &Dimm::rated_megatransfers).rated_megatransfers;
  const auto speed =
      std::ranges::min(dimms, {}, &Dimm::configured_megatransfers).configured_megatransfers;
  const std::string fix = is_low_power(dimms.front()) ? give_the_bus_peak : give_the_peak;
  if (!speed) return Reason{"the firmware does not say at what speed the DIMMs run", fix};
  if (auto doubt = doubt_about_speed(*speed, dimms, cpu))
    return Reason{std::move(*doubt), fix + "; MT/s are twice the clock"};
  layout.megatransfers = speed;
  return std::nullopt;
}

// Returns why there is none.
std::optional<Reason> find_peak(MemoryLayout& layout, const DimmInventory& inventory,
                                const std::vector<int>& edac_channels) {
  // Drop the firmware's flash chip, but keep persistent memory, which does occupy a slot.
  Slots slots = inventory.slots;
  std::erase_if(slots,
                [](const Dimm& slot) { return !slot.is_dram && slot.size_bytes < (1U << 30U); });
  Slots dimms = slots;
  std::erase_if(dimms, [](const Dimm& slot) { return !holds_dram(slot); });
  if (dimms.empty()) return Reason{"the firmware lists no DIMM", give_the_peak};
  if (std::ranges::any_of(dimms, [](const Dimm& dimm) { return dimm.type.starts_with("HBM"); }))
    return Reason{"the firmware's list does not tell the peak of HBM", give_the_bus_peak};

  const auto about_speed = find_speed(layout, dimms, inventory.cpu);
  const bool has_dimms = std::ranges::all_of(dimms, is_channel_wide_dimm);
  ChannelCounter counter(inventory, std::move(slots), layout);
  const auto about_channels =
      has_dimms ? counter.count_by_slots(edac_channels) : counter.count_by_widths(dimms);
  if (layout.megatransfers && (has_dimms || !about_channels))
    layout.channel_bytes_per_second = *layout.megatransfers * 1e6 * channel_bits / 8;
  return about_speed ? about_speed : about_channels;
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
                      .may_lack_slots = inventory.may_lack_slots,
                      .passed_over = inventory.passed_over};
  if (!inventory.cpu.name.empty()) layout.cpu = describe(inventory.cpu);
  layout.unclear = find_peak(layout, inventory, edac_channels);
  return layout;
}

std::vector<Finding> layout_findings(const MemoryLayout& layout) {
  std::vector<Finding> findings;
  if (layout.may_lack_slots) {
    findings.push_back({"channels_uncertain", Severity::warning, dimm_findings_place,
                        "the list of slots looks truncated, so the peak may be too low",
                        "pass the complete list as --dimms"});
  }
  if (layout.passed_over) {
    findings.push_back(*layout.passed_over);
    findings.back().where = dimm_findings_place;
  }
  const int populated = layout.populated_channels().value_or(0);
  int empty = 0;
  for (const SocketMemory& socket : layout.sockets) {
    empty += std::max(0, socket.possible_channels.value_or(0) - socket.channels.populated);
  }
  if (empty > 0 && layout.channel_bytes_per_second) {
    const double rate = *layout.channel_bytes_per_second;
    findings.push_back(
        {"channels_unpopulated", Severity::note, dimm_findings_place,
         fmt::format("{} of {} channels have no DIMM{}, which loses {:.1f} of {:.1f} GB/s", empty,
                     populated + empty,
                     layout.basis == MemoryLayout::Basis::cpu ? " (inferred)" : "",
                     empty * rate / 1e9, (populated + empty) * rate / 1e9),
         "fit a DIMM in every channel; to keep the same capacity, use smaller ones"});
  }
  const int speed = layout.megatransfers.value_or(0);
  if (const int rated = layout.rated_megatransfers.value_or(0); speed > 0 && rated > speed + 10) {
    findings.push_back(
        {"dimm_below_rated_speed", Severity::note, dimm_findings_place,
         fmt::format("rated for {} MT/s, they run at {}, which is {} less", rated, speed,
                     format_percent(1 - (static_cast<double>(speed) / rated))),
         layout.dimms > populated && populated > 0 && layout.basis != MemoryLayout::Basis::widths
             ? "the CPU's own limit, or two DIMMs on a channel, can cause that; else see the "
               "firmware's memory settings"
             : "the CPU's own limit can cause that; else see the firmware's memory settings"});
  }
  return findings;
}

}  // namespace bytelane
