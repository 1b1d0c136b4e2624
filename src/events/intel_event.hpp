#pragma once

#include <map>
#include <string>

#include "events/definition.hpp"

namespace bytelane {

// One entry of an Intel event file, with its values as text.
using IntelFields = std::map<std::string, std::string>;

// Throws Error if a field that holds a number does not.
[[nodiscard]] Definition intel_definition(const IntelFields& fields);

}  // namespace bytelane
