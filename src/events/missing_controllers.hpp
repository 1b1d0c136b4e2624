#pragma once

#include <vector>

#include "base/errors.hpp"
#include "system/machine.hpp"

namespace bytelane {

// Why no memory controller can be read, from files alone. Deepest cause first; empty if one can.
[[nodiscard]] std::vector<Reason> why_no_memory_controllers(const Machine& machine);

}  // namespace bytelane
