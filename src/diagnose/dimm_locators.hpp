#pragma once

#include <string>
#include <vector>

#include "formats/dimms.hpp"

namespace bytelane {

// Locators are vendors' free text. These give a key for each slot, the same for slots that belong
// together, or no keys at all unless every slot's text is understood.

[[nodiscard]] std::vector<std::string> socket_keys(const std::vector<Dimm>& slots);
// For the slots of one socket.
[[nodiscard]] std::vector<std::string> channel_keys(const std::vector<Dimm>& slots);

}  // namespace bytelane
