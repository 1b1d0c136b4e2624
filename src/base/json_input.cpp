#include "base/json_input.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

// Before parsing, since each level of an opening bracket costs fifty times its byte.
void check_json_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\n') in_string = !in_string && letter == '"';
    if (in_string && letter == '\\') ++at;
    if (in_string) continue;
    if (letter == ']' || letter == '}') --depth;
    if ((letter == '[' || letter == '{') && ++depth > most_json_depth) {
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

std::string cause_of(const nlohmann::json::exception& error) {
  const std::string_view message = error.what();
  return std::string(trim(message.substr(message.find(']') + 1, 200)));
}

}  // namespace bytelane
