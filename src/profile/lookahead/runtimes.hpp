#pragma once

#include <algorithm>
#include <array>
#include <string_view>

// Recognises the runtimes in which look-ahead is not safe.
namespace bytelane::profile {

[[nodiscard]] inline bool is_sanitizer_library(std::string_view path) {
  using namespace std::string_view_literals;
  constexpr std::array names{"libasan."sv, "libtsan."sv, "liblsan."sv, "libclang_rt."sv};
  return std::ranges::any_of(names,
                             [&](auto name) { return path.find(name) != std::string_view::npos; });
}

// Go's linker leaves a build id as an ELF note: its type, 4, and then its owner's name.
[[nodiscard]] inline bool has_go_note(std::string_view notes) {
  using namespace std::string_view_literals;
  return notes.find("\4\0\0\0Go\0\0"sv) != std::string_view::npos;
}

}  // namespace bytelane::profile
