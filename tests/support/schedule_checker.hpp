#pragma once

#include <string>
#include <vector>

#include "bytelane/dram_model.hpp"

namespace bytelane::test {

// The first rule that a schedule breaks, or nothing. It shares no code with the model: it compares
// commands in pairs, and takes the data bus's rules from when the data is on the bus.
[[nodiscard]] std::string broken_rule(const model::DramDevice& device,
                                      const std::vector<model::DramCommand>& commands);

}  // namespace bytelane::test
