#pragma once

#include <span>

#include "base/event_code.hpp"
#include "events/controller_table.hpp"
#include "system/machine.hpp"

namespace bytelane {

// A table, and the PMUs of this machine that it describes.
struct Controllers {
  const ControllerTable* table = nullptr;
  std::vector<Pmu> instances;
};

// The first table that fits: the user's, then ours that give bytes, then ours that give
// transactions. Only ever one, since two would count the same bytes twice.
[[nodiscard]] std::optional<Controllers> find_controllers(
    const Machine& machine, std::span<const ControllerTable> users_tables = {});
// The same among the estimates from core events.
[[nodiscard]] std::optional<Controllers> find_estimating_cores(const Machine& machine);

// The CPUs on which to open a PMU of the uncore: one for each die.
[[nodiscard]] std::map<int, std::vector<int>> dies_by_socket(const Machine& machine,
                                                             const Pmu& pmu);

struct BoundEvent {
  std::string name;
  EventCode code;
  double scale = 1;  // to bytes, or else to transactions
};

// In counts a second.
[[nodiscard]] std::optional<double> ceiling_of(const ControllerTable& table,
                                               const BoundEvent& event);

// None if the PMU lacks one of the aliases.
[[nodiscard]] std::optional<std::vector<BoundEvent>> bind_events(const Machine& machine,
                                                                 const ControllerTable& table,
                                                                 const Pmu& pmu,
                                                                 const EventSum& events,
                                                                 std::string_view channel = {});

}  // namespace bytelane
