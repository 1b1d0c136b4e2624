#pragma once

#include <map>
#include <string>

#include "system/machine.hpp"

namespace bytelane {

// The files that --sysroot needs, by path, without anything that identifies the machine or its
// users.
[[nodiscard]] std::map<std::string, std::string> bundle_files(const Machine& machine);

}  // namespace bytelane
