#include "base/json_input.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

// Where the string or the comment that begins at `at` ends; else `at`.
std::size_t end_of_inert_text(std::string_view text, std::size_t at) {
  if (text[at] == '"') {
    for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
    return at;
  }
  if (text[at] != '/') return at;
  if (text.substr(at).starts_with("/*")) return std::min(text.find("*/", at + 2), text.size()) + 1;
  return std::min(text.find_first_of(std::string_view("\r\n\0", 3), at), text.size());
}

// Checked before parsing: each '[' takes about 50 bytes of memory, and copying a value recurses.
void check_json_depth(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); at = end_of_inert_text(text, at) + 1) {
    if (text[at] == ']' || text[at] == '}') --depth;
    if ((text[at] == '[' || text[at] == '{') && ++depth > most_json_depth) {
      throw bad_input("it is nested more than {} deep", most_json_depth);
    }
  }
}

}  // namespace

nlohmann::json parse_json(std::string_view text, const nlohmann::json::parser_callback_t& check) {
  if (trim(text).empty()) throw bad_input("it is empty");
  if (trim(text).starts_with('<')) {
    throw Error(ErrorKind::bad_input, "it is a web page, not JSON", "download the raw file");
  }
  check_json_depth(text);
  try {
    return nlohmann::json::parse(text, check, true, true);
  } catch (const nlohmann::json::exception& error) {
    throw bad_input("it is not valid JSON: {}", cause_of(error));
  }
}

void check_keys(const nlohmann::json& entry, std::string_view known_keys) {
  const auto known = words(known_keys);
  for (const auto& item : entry.items()) {
    if (std::ranges::count(known, item.key()) > 0) continue;
    throw Error(ErrorKind::bad_input, fmt::format("unknown key '{}'", item.key()),
                suggestion(item.key(), {known.begin(), known.end()}));
  }
}

std::string cause_of(const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  return std::string(trim(message.substr(message.find(']') + 1, 200)));
}

}  // namespace bytelane
