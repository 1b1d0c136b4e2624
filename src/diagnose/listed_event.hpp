#pragma once

#include <optional>
#include <string>

#include "base/event_code.hpp"

namespace bytelane {

// An event on one PMU. One that several PMUs count is listed once for each, in a row.
struct ListedEvent {
  std::string name;
  std::string pmu;
  std::string description;
  std::optional<EventCode> code;
  std::optional<bool> available;  // whether it opens; not tried under a sysroot
  std::string unavailable;        // why not
};

}  // namespace bytelane
