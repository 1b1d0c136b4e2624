#pragma once

#include <optional>
#include <string>
#include <vector>

#include "events/definition.hpp"
#include "system/machine.hpp"

// libpfm4's names for this machine's core and memory-controller events. The library is initialised
// by the first call. In a build without it there are none.
namespace bytelane {

[[nodiscard]] std::optional<Definition> find_libpfm_definition(const Machine& machine,
                                                               const std::string& name);
[[nodiscard]] std::vector<Definition> libpfm_definitions(const Machine& machine);

}  // namespace bytelane
