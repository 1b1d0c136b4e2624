#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "events/definition.hpp"
#include "system/machine.hpp"

namespace bytelane {

inline constexpr std::size_t most_event_file_bytes = 64U << 20U;  // Intel's largest is under 10 MiB

// Reads Intel's (intel/perfmon) or Arm's (ARM-software/data) JSON. Throws Error, naming the file.
[[nodiscard]] std::vector<Definition> parse_event_file(const Machine& machine,
                                                       const std::string& name,
                                                       std::string_view text);

}  // namespace bytelane
