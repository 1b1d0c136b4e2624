#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/definition.hpp"
#include "system/machine.hpp"

namespace bytelane {

// Reads Intel's (intel/perfmon) or Arm's (ARM-software/data) JSON. `origin` is for messages.
[[nodiscard]] std::vector<Definition> parse_event_file(const Machine& machine,
                                                       std::string_view text,
                                                       const std::string& origin);
[[nodiscard]] std::vector<Definition> load_event_file(const Machine& machine,
                                                      const std::string& path);

}  // namespace bytelane
