#pragma once

#include "sources/links/pcie/pci_tree.hpp"
#include "sources/links/uncore/link_tables.hpp"

namespace bytelane {

// One PMU instance on one die.
struct LinkPmu {
  const Pmu* pmu = nullptr;
  int socket = 0;
  int cpu = 0;
  std::size_t socket_position = 0;  // among the machine's sockets
  std::size_t die_in_socket = 0;
};

// One of the links that a box can tell apart.
struct LinkSelector {
  std::string name;
  std::optional<int> link;
  std::string text;       // what the table's events have as {}
  std::string root_port;  // its address, where the link is one
  std::string devices;
};

[[nodiscard]] std::vector<LinkSelector> selectors_of(const Machine& machine,
                                                     const LinkCounterTable& table,
                                                     const LinkPmu& box, const PciTree& pci);

}  // namespace bytelane
