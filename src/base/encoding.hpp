#pragma once

#include <string>
#include <string_view>

namespace bytelane {

// A text file's bytes as UTF-8: drops a byte-order mark and converts UTF-16, as Windows saves it.
[[nodiscard]] std::string to_utf8(std::string_view bytes);

}  // namespace bytelane
