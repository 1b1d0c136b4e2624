#include "base/errors.hpp"
#include "cli/terminal.hpp"

// NOLINTBEGIN(readability-convert-member-functions-to-static): no object is ever made
namespace bytelane::cli {

Terminal::Terminal() {
  throw unavailable(
      {"this build has no ncurses",
       "use the release build, or record here and replay the file on another machine"});
}
Terminal::~Terminal() { rows_ = 0; }
Style Terminal::style() const {
  return {.colour = has_colour_, .unicode = has_unicode_, .columns = columns_};
}
std::optional<Key> Terminal::key() { return std::nullopt; }
void Terminal::draw(const std::vector<Cell>& /*lines*/) const {}

}  // namespace bytelane::cli
// NOLINTEND(readability-convert-member-functions-to-static)
