// The hardware that a script can name.
#pragma once

#include <optional>
#include <string_view>

#include "api.hpp"

namespace fake_nvml {

struct Sources {
  bool fields = false;
  bool bytes = false;
  bool gpm = false;
};

struct Peer {
  PeerType type;
  unsigned domain;
  unsigned bus;
  unsigned device;
  unsigned link;
};

struct Machine {
  std::string_view key;
  std::string_view name;
  unsigned gpus;
  unsigned pci_device;
  Architecture architecture;
  unsigned links;
  unsigned megabytes_per_second;
  unsigned link_version;
  Sources sources;
  bool has_mig;
  std::optional<Peer> (*peer)(unsigned gpu, unsigned link);  // Empty where nothing is wired.
};

// Throws on an unknown key.
const Machine& find_machine(std::string_view key);

unsigned bus_of(unsigned gpu);
Ancestor common_ancestor(const Machine& machine, unsigned first, unsigned second);

}  // namespace fake_nvml
