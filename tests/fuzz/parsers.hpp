#pragma once

#include <string_view>

namespace bytelane::test {

// Gives `input` to the parser that a folder of seeds/ is named for, and uses the result as the
// program would. False if it was refused with an Error; anything else that goes wrong is a defect.
bool parses(std::string_view parser, std::string_view input);

}  // namespace bytelane::test
