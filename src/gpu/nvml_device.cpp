#include "gpu/nvml_device.hpp"

#include <algorithm>

namespace bytelane {
namespace {

using nvml::Result;

constexpr int most_nvml_links = 36;
constexpr auto lost_gpu_advice = "look for Xid messages in the kernel log; it may need a reset";

PciAddress address_in(const nvml::PciInfo& pci) { return {pci.domain, pci.bus, pci.device}; }

std::optional<double> speed_of(const NvmlDevice& device, int link) {
  const auto number = static_cast<unsigned>(link);
  std::vector<std::pair<unsigned, int>> fields{{nvml::field::speed, link}};
  if (link < 6) {
    fields.emplace_back(nvml::field::link_0_speed + number, 0);
  } else if (link < 12) {
    fields.emplace_back(nvml::field::link_6_speed + number - 6, 0);
  }
  fields.emplace_back(nvml::field::common_speed, 0);
  for (const auto& [field, scope] : fields) {
    const auto megabytes_per_second = device.read(field, scope).value_or(0);
    if (megabytes_per_second > 0) return static_cast<double>(megabytes_per_second) * 1e6;
  }
  return std::nullopt;
}

void describe_active_link(NvmlDevice& device, LinkPlan& link) {
  // NVML's version is a position in this list, not the generation.
  static constexpr std::array versions{"", "1.0", "2.0", "2.2", "3.0", "3.1", "4.0", "5.0"};
  static constexpr std::array peers{PeerKind::gpu, PeerKind::cpu, PeerKind::nvswitch};
  const nvml::Functions& call = *device.library;
  const auto number = static_cast<unsigned>(link.index);
  link.wire_bytes_per_second = speed_of(device, link.index);
  unsigned value = 0;
  if (call.link_version(device.handle, number, &value) == Result::success &&
      value < versions.size()) {
    link.version = versions.at(value);
  }
  if (call.peer_type(device.handle, number, &value) == Result::success && value < peers.size()) {
    link.peer = peers.at(value);
  }
  if (nvml::PciInfo pci; call.peer_pci(device.handle, number, &pci) == Result::success) {
    device.peer_addresses[link.index] = address_in(pci);
  }
}

// Indices have gaps, and only the state call tells which exist. Returns what stopped the search.
Result find_links(NvmlDevice& device) {
  for (int index = 0; index < most_nvml_links; ++index) {
    unsigned state = 0;
    const Result result =
        device.library->link_state(device.handle, static_cast<unsigned>(index), &state);
    if (result == Result::invalid_argument || result == Result::not_supported) continue;
    if (result != Result::success) return result;
    // The call takes a sleeping link for an inactive one.
    const bool is_active = device.read(nvml::field::state, index).value_or(state) != 0;
    LinkPlan& link = device.plan.links.emplace_back(LinkPlan{.index = index, .active = is_active});
    if (is_active) describe_active_link(device, link);
  }
  return Result::success;
}

void record_failure(NvmlDevice& device, Result result) {
  device.is_lost = means_gpu_is_lost(result);
  device.plan.links.clear();
  device.plan.lists_all_links = false;
  device.plan.unavailable =
      result == Result::no_permission
          ? Reason{"the driver gives no permission to read NVLink",
                   "run as root; in a container, check that it was given this GPU"}
          : Reason{nvml::describe(result), device.is_lost ? lost_gpu_advice : ""};
}

std::optional<Reason> why_no_links(const GpuPlan& gpu) {
  if (active_links(gpu) > 0) return std::nullopt;
  if (gpu.in_mig_mode) {
    return Reason{"the GPU is in MIG mode, which turns NVLink off",
                  "to use NVLink, leave MIG mode: sudo nvidia-smi -mig 0"};
  }
  if (gpu.links.empty()) return Reason{gpu.name + " has no NVLink here"};
  return Reason{fmt::format("none of the GPU's {} NVLinks is active", gpu.links.size()),
                "a card needs its bridge, and a board with switches its fabric manager; a virtual "
                "machine that has one GPU has no links"};
}

}  // namespace

Result NvmlDevice::read(std::span<nvml::FieldValue> entries) const {
  for (auto& entry : entries) entry = {.id = entry.id, .link = entry.link};
  if (entries.empty()) return Result::success;
  const Result result = library->fields(handle, static_cast<int>(entries.size()), entries.data());
  if (result != Result::success) {
    for (auto& entry : entries) entry.result = result;
  }
  return result;
}

std::optional<std::uint64_t> NvmlDevice::read(unsigned field, int link) const {
  nvml::FieldValue entry{.id = field, .link = static_cast<unsigned>(link)};
  return read({&entry, 1}) == Result::success ? entry.number() : std::nullopt;
}

NvmlDevice examine_device(const nvml::Library& library, int index) {
  NvmlDevice device{.library = library, .plan = GpuPlan{.index = index}};
  Result result = library->device(static_cast<unsigned>(index), &device.handle);
  if (result == Result::success) {
    std::array<char, 97> name{};
    const bool is_named = library->name(device.handle, name.data(), 96) == Result::success;
    device.plan.name = is_named ? name.data() : "the GPU";
    if (nvml::PciInfo pci; library->pci(device.handle, &pci) == Result::success) {
      device.address = address_in(pci);
    }
    unsigned current = 0;
    unsigned pending = 0;
    device.plan.in_mig_mode =
        library->mig_mode(device.handle, &current, &pending) == Result::success && current == 1;
    result = find_links(device);
  } else {
    device.handle = nullptr;
  }
  if (result != Result::success && !device.plan.in_mig_mode) {
    record_failure(device, result);
    return device;
  }
  device.plan.unavailable = why_no_links(device.plan);
  if (device.plan.in_mig_mode && device.plan.unavailable) device.plan.links.clear();
  return device;
}

NvmlDevice silent_device(int index) {
  NvmlDevice device{.plan = GpuPlan{.index = index, .lists_all_links = false}, .is_lost = true};
  device.plan.unavailable = {"the GPU does not answer", lost_gpu_advice};
  return device;
}

void match_peers(std::vector<NvmlDevice>& devices) {
  for (NvmlDevice& device : devices) {
    for (LinkPlan& link : device.plan.links) {
      const auto address = device.peer_addresses.find(link.index);
      if (address == device.peer_addresses.end() || link.peer == PeerKind::nvswitch) continue;
      const auto peer =
          std::ranges::find(devices, std::optional(address->second), &NvmlDevice::address);
      if (peer == devices.end()) continue;
      link.peer = PeerKind::gpu;
      link.peer_gpu = peer->plan.index;
    }
  }
}

std::string pcie_path(const NvmlDevice& from, const NvmlDevice& to) {
  static constexpr std::array paths{"PIX", "PIX", "PXB", "PHB", "NODE", "SYS"};
  unsigned level = 0;
  if (from.handle == nullptr || to.handle == nullptr ||
      from.library->common_ancestor(from.handle, to.handle, &level) != Result::success ||
      level / 10 >= paths.size()) {
    return {};
  }
  return paths.at(level / 10);
}

bool means_gpu_is_lost(Result result) {
  return result == Result::gpu_is_lost || result == Result::reset_required ||
         result == Result::timeout;
}

}  // namespace bytelane
