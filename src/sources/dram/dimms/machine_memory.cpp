#include "sources/dram/dimms/machine_memory.hpp"

#include <algorithm>
#include <set>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/pasted_text.hpp"
#include "system/input_file.hpp"

namespace bytelane {
namespace {

constexpr std::size_t most_dimm_list_bytes = std::size_t{16} << 20U;

DimmInventory inventory_in(InputFile& file) {
  constexpr std::size_t telling_bytes = 4096;
  if (!starts_as_smbios(file.peek(telling_bytes)))
    return parse_dmidecode(file.name(), plain_text(file.read_text(most_dimm_list_bytes)));
  const std::string_view table = file.read(most_dimm_list_bytes + 1);
  if (table.size() > most_dimm_list_bytes) {
    throw bad_input("{} is larger than the limit of {}", file.name(),
                    format_size(most_dimm_list_bytes));
  }
  return parse_smbios_file(file.name(), table);
}

int socket_count(const Machine& machine) {
  std::set<int> sockets;
  for (const auto& name : machine.list("/sys/devices/system/cpu")) {
    const auto cpu = name.starts_with("cpu") ? parse_int(name.substr(3)) : std::nullopt;
    if (const auto socket = cpu ? machine.find_socket(*cpu) : std::nullopt) sockets.insert(*socket);
  }
  return static_cast<int>(sockets.size());
}

// "branch 0 channel 1 slot 0" without the slot; empty if there is no channel in it.
std::string edac_channel(std::string_view location) {
  const auto parts = words(location);
  std::string channel;
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
    if (parts[at] == "branch" || parts[at] == "channel")
      channel += fmt::format("{} ", parts[at + 1]);
  }
  return contains(location, "channel") ? channel : "";
}

// The populated channels of each socket. Intel's labels name the socket; else the controllers are
// in the sockets' order.
std::vector<int> edac_channels(const Machine& machine, int sockets) {
  const std::string root = "/sys/devices/system/edac/mc";
  auto controllers = machine.list(root);
  std::erase_if(controllers, [](const auto& name) { return !name.starts_with("mc"); });
  const auto count = static_cast<int>(controllers.size());
  std::map<int, std::set<std::string>> by_socket;
  for (int at = 0; at < count; ++at) {
    const std::string controller = root + "/" + controllers[static_cast<std::size_t>(at)];
    for (const auto& name : machine.list(controller)) {
      const std::string path = fmt::format("{}/{}/", controller, name);
      const auto location = machine.read(path + "dimm_location");
      if (!location || machine.read_int(path + "size") == 0) continue;
      const std::string label = machine.read(path + "dimm_label").value_or("");
      const std::string_view mark = "CPU_SrcID#";
      const auto named = label.starts_with(mark)
                             ? parse_int(split(label.substr(mark.size()), '_')[0])
                             : std::nullopt;
      if (edac_channel(*location).empty() || (!named && count % std::max(sockets, 1) != 0))
        return {};
      by_socket[named.value_or(at * sockets / count)].insert(controller + edac_channel(*location));
    }
  }
  std::vector<int> channels;
  channels.reserve(by_socket.size());
  for (const auto& entry : by_socket) channels.push_back(static_cast<int>(entry.second.size()));
  return channels;
}

MemoryLayout lay_out_on(const Machine& machine, DimmInventory inventory) {
  if (inventory.cpu_sockets == 0) {
    inventory.cpu = machine.cpu();
    inventory.cpu_sockets = inventory.filled_cpu_sockets = socket_count(machine);
  }
  return lay_out(inventory, edac_channels(machine, inventory.filled_cpu_sockets));
}

void mark_uncounted(Plan& plan, std::optional<int> socket, int counted, int populated) {
  const Reason reason{
      fmt::format("there are counters for only {} of {} populated channels", counted, populated),
      "try a newer kernel, or have perf count every PMU instance of the memory controllers"};
  plan.findings.push_back({"channels_uncounted", Severity::warning,
                           socket ? fmt::format("socket {}", *socket) : "DRAM", reason.cause,
                           reason.fix});
  for (DramRowPlan& row : dram_of(plan).rows) {
    if (row.place.channel || (row.place.socket && row.place.socket != socket)) continue;
    row.partial = true;
    row.unavailable = reason;
  }
}

// A recording comes with the layout of the machine that made it, and with that layout's findings.
void forget_layout(Plan& plan) {
  static const std::set<std::string> codes{"channels_uncounted", "channels_uncertain",
                                           "channels_unpopulated", "dimm_below_rated_speed",
                                           "lines_passed_over"};
  DramLimits& limits = dram_of(plan).limits;
  const bool has_layout = limits.channel_peak || limits.why_no_peak;
  if (!has_layout) return;
  limits = {.stated_peak = limits.stated_peak, .measured = limits.measured};
  for (const Finding& finding : plan.findings) {
    if (finding.code != "channels_uncounted") continue;
    for (DramRowPlan& row : dram_of(plan).rows) {
      if (row.unavailable != Reason{finding.evidence, finding.advice}) continue;
      row.partial = false;
      row.unavailable.reset();
    }
  }
  std::erase_if(plan.findings, [](const Finding& finding) { return codes.contains(finding.code); });
}

Reason why_no_dimms(const Machine& machine) {
  if (machine.cpu().under_hypervisor)
    return {"a virtual machine is not told about the host's DIMMs"};
  if (machine.has_directory("/sys/firmware/dmi/tables") &&
      !machine.read("/sys/firmware/dmi/tables/DMI")) {
    return {"only root may read the SMBIOS table, and udev has no copy of it",
            "run as root, or pass the output of 'sudo dmidecode' as --dimms"};
  }
  return {"the firmware lists no DIMMs", "give the peak as --peak"};
}

}  // namespace

MemoryLayout read_memory_layout(const Machine& machine) {
  std::string source = "SMBIOS";
  auto slots = parse_smbios(machine.read_bytes("/sys/firmware/dmi/tables/DMI").value_or(""));
  if (slots.empty()) {
    source = "udev";
    slots = parse_udev_dimms(machine.read(udev_dmi_path).value_or(""));
  }
  if (slots.empty()) return {.unclear = why_no_dimms(machine)};
  MemoryLayout layout = lay_out_on(machine, {.slots = std::move(slots)});
  layout.source = source;
  if (machine.cpu().under_hypervisor && !layout.megatransfers)
    return {.unclear = why_no_dimms(machine)};
  return layout;
}

MemoryLayout read_memory_layout(const std::string& path, const Machine* machine) {
  InputFile file(path);
  const DimmInventory inventory = inventory_in(file);
  MemoryLayout layout =
      machine != nullptr ? lay_out_on(*machine, inventory) : lay_out(inventory, {});
  layout.source = file.name();
  return layout;
}

void add_layout(Plan& plan, const MemoryLayout& layout) {
  forget_layout(plan);
  DramLimits& limits = dram_of(plan).limits;
  std::map<std::optional<int>, int> counted;  // channels by socket; perf's merged counts have none
  std::vector<int> sockets;
  for (const DramRowPlan& row : dram_of(plan).rows) {
    if (row.place.is_socket()) sockets.push_back(row.place.socket.value_or(0));
    if (row.place.is_channel()) ++counted[row.place.socket];
  }
  if (!sockets.empty() && !layout.sockets.empty() && sockets.size() != layout.sockets.size()) {
    limits.why_no_peak = {fmt::format("the DIMMs are on {} and the counters on {}",
                                      format_quantity(layout.sockets.size(), "socket"),
                                      sockets.size())};
    return;
  }
  limits.why_no_peak = layout.unclear;
  limits.channel_peak = layout.channel_bytes_per_second;
  limits.machine_peak = layout.peak_bytes_per_second();
  limits.channels_are_inferred = layout.basis == MemoryLayout::Basis::cpu;
  std::ranges::move(layout_findings(layout), std::back_inserter(plan.findings));
  for (std::size_t at = 0; at < layout.sockets.size(); ++at) {
    const SocketChannels& channels = layout.sockets[at].channels;
    const auto socket = sockets.empty() ? std::nullopt : std::optional(sockets[at]);
    if (socket || layout.sockets.size() == 1) limits.sockets[socket.value_or(0)] = channels;
    if (dram_of(plan).source.has_dimm_channels && counted.contains(socket) &&
        counted.at(socket) < channels.populated) {
      mark_uncounted(plan, socket, counted.extract(socket).mapped(), channels.populated);
    }
  }
}

}  // namespace bytelane
