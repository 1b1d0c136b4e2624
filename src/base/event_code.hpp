#pragma once

#include <cstdint>

namespace bytelane {

// The processor modes that a counter leaves out.
struct Exclusions {
  bool user = false;
  bool kernel = false;
  bool hypervisor = false;
  bool idle = false;
  bool host = false;
  bool guest = false;
  bool operator==(const Exclusions&) const = default;
};

// What perf_event_open is asked to count.
struct EventCode {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;
  std::uint64_t config2 = 0;
  Exclusions exclude;
  bool operator==(const EventCode&) const = default;
};

}  // namespace bytelane
