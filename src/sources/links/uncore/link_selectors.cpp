#include "sources/links/uncore/link_selectors.hpp"

#include "analysis/findings.hpp"

namespace bytelane {
namespace {

std::optional<int> instance_number(const Pmu& pmu) {
  return parse_int(std::string_view(pmu.name).substr(pmu.name.rfind('_') + 1));
}

LinkSelector port_selector(const std::string& root_port, unsigned bit, std::optional<int> link) {
  return {"PCIe port " + root_port, link, std::to_string(1U << bit), root_port};
}

// An Intel IIO stack is one root bus. Only the drivers for Skylake and Ice Lake say which.
std::vector<LinkSelector> stack_selectors(const Machine& machine, const LinkCounterTable& table,
                                          const LinkPmu& box, const PciTree& pci) {
  const auto number = instance_number(*box.pmu);
  LinkSelector whole{fmt::format("socket {} PCIe stack {}", box.socket, number.value_or(0)), number,
                     std::to_string((1U << table.ports) - 1)};
  const auto die = std::ranges::find(box.pmu->cpus, box.cpu) - box.pmu->cpus.begin();
  const auto bus = parse_pci_address(
      machine.read(fmt::format("{}/die{}", Machine::pmu_path(box.pmu->name), die)).value_or(""));
  if (!bus) return {whole};

  std::vector<LinkSelector> ports;
  std::vector<std::string> devices;
  // Bus 0 also has the chipset's ports, which are none of the stack's own.
  bool are_all_its_own = table.first_port_device && (bus->domain != 0 || bus->bus != 0);
  for (const std::string& port : pci.used_root_ports) {
    const PciLocation at = parse_pci_address(port).value_or(PciLocation{});
    if (at.domain != bus->domain || at.bus != bus->bus) continue;
    const unsigned bit = at.device - table.first_port_device.value_or(0);
    are_all_its_own = are_all_its_own && bit < table.ports;
    if (are_all_its_own) ports.push_back(port_selector(port, bit, number));
    const auto link = std::ranges::find(pci.links, port, &PcieLinkPlan::port);
    if (link != pci.links.end()) devices.push_back(link->devices);
  }
  if (are_all_its_own && !ports.empty()) return ports;
  whole.devices = name_some(devices);
  return {whole};
}

// Grace gives each root port a PCI domain of its own, and each socket 16 domains.
std::vector<LinkSelector> domain_selectors(const LinkCounterTable& table, const LinkPmu& box,
                                           const PciTree& pci) {
  std::vector<LinkSelector> ports;
  for (const std::string& port : pci.used_root_ports) {
    const unsigned domain = parse_pci_address(port).value_or(PciLocation{}).domain;
    if (domain / 16 == box.socket_position && domain % 16 < table.ports)
      ports.push_back(port_selector(port, domain % 16, static_cast<int>(domain % 16)));
  }
  if (!ports.empty()) return ports;
  return {{fmt::format("socket {} PCIe", box.socket), {}, std::to_string((1U << table.ports) - 1)}};
}

}  // namespace

std::vector<LinkSelector> selectors_of(const Machine& machine, const LinkCounterTable& table,
                                       const LinkPmu& box, const PciTree& pci) {
  const auto numbered = [&](std::size_t link, const std::string& text) {
    return LinkSelector{fmt::format("socket {} link {}", box.socket, link), static_cast<int>(link),
                        text};
  };
  std::vector<LinkSelector> channels;
  switch (table.rows) {
    case LinkRowsAre::boxes:
      return {numbered(static_cast<std::size_t>(instance_number(*box.pmu).value_or(0)), "")};
    case LinkRowsAre::channels:
      for (const std::string& text : table.channels) {
        channels.push_back(
            numbered((box.die_in_socket * table.channels.size()) + channels.size(), text));
      }
      return channels;
    case LinkRowsAre::stacks:
      return stack_selectors(machine, table, box, pci);
    case LinkRowsAre::domains:
      return domain_selectors(table, box, pci);
    case LinkRowsAre::sockets:
      break;
  }
  return {{socket_total_name(table.kind, box.socket)}};
}

}  // namespace bytelane
