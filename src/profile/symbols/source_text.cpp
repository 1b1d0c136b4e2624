#include "profile/symbols/source_text.hpp"

#include <span>

#include "base/text.hpp"
#include "profile/symbols/elf_file.hpp"
#include "profile/symbols/names.hpp"

namespace bytelane::profile {
namespace {

constexpr std::size_t most_source_bytes = std::size_t{16} << 20U;
constexpr std::size_t most_tokens = 1000;

using TokenSpan = std::span<const std::string>;

std::size_t token_letters(std::string_view text) {
  const auto through = [&](std::string_view closer, std::size_t start) {
    return std::min(text.find(closer, start), text.size() - closer.size()) + closer.size();
  };
  if (is_name_letter(text[0])) {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_letter) - text.begin());
  }
  if (text.starts_with("//")) return text.size();
  if (text.starts_with("/*")) return through("*/", 2);
  if (text.starts_with('"')) return through("\"", 1);
  return is_any_of(text.substr(0, 2), {"->", "::", "==", "!=", "<=", ">=", "+=", "-="}) ? 2 : 1;
}

// Empty past either end.
std::string_view token_at(TokenSpan tokens, std::size_t index) {
  return index < tokens.size() ? std::string_view(tokens[index]) : "";
}

bool is_identifier(std::string_view token) {
  return !token.empty() && is_name_letter(token[0]) && !is_digit(token[0]);
}

int nesting_change(std::string_view token) {
  if (token == "(" || token == "[") return 1;
  return token == ")" || token == "]" ? -1 : 0;
}

// The index of the bracket that matches the one at `index`, or one past either end.
std::size_t matching_bracket(TokenSpan tokens, std::size_t index) {
  const bool is_forward = nesting_change(token_at(tokens, index)) > 0;
  for (int depth = 0; index < tokens.size(); is_forward ? ++index : --index) {
    depth += nesting_change(tokens[index]);
    if (depth == 0) break;
  }
  return index;
}

bool is_allocating_call(TokenSpan tokens, std::size_t index) {
  const std::string name = lower_case(tokens[index]);
  const std::string_view next = token_at(tokens, index + 1);
  if (name == "new") return is_identifier(next) || next == "(";
  return next == "(" && (contains(name, "alloc") || contains(name, "memalign") || name == "mmap");
}

// `after` follows the word "new".
void read_new(TokenSpan after, AllocationText& text) {
  std::size_t at = token_at(after, 0) == "(" ? matching_bracket(after, 0) + 1 : 0;
  for (; is_identifier(token_at(after, at)) || token_at(after, at) == "::"; ++at) {
    text.type = after[at];
  }
  if (is_any_of(token_at(after, at), {"<", "*"})) text.type.clear();
  while (at < after.size() && !is_any_of(after[at], {"[", "(", "{", ";", ")"})) ++at;
  text.count =
      token_at(after, at) == "[" ? AllocationText::Count::new_array : AllocationText::Count::one;
}

void read_arguments(TokenSpan arguments, AllocationText& text) {
  std::size_t sizes = 0;
  bool is_sum = false;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    is_sum = is_sum || arguments[at] == "+";
    if (nesting_change(arguments[at]) <= 0) continue;
    const std::size_t end = matching_bracket(arguments, at);
    if (token_at(arguments, at - 1) == "sizeof") {
      const std::size_t name = token_at(arguments, at + 1) == "struct" ? at + 2 : at + 1;
      text.type = ++sizes == 1 && name + 1 == end ? token_at(arguments, name) : "";
      if (at == 1 && end + 1 == arguments.size()) text.count = AllocationText::Count::one;
    }
    at = end;
  }
  if (!is_sum) return;
  text.count = AllocationText::Count::one_and_more;
  text.type.clear();
}

// `before` ends just before the call.
void read_target(TokenSpan before, AllocationText& text) {
  std::size_t at = before.size() - 1;
  // Only casts may stand between: the result of wrap(malloc(n)) is not the block.
  for (; at < before.size() && before[at] != "=" && before[at] != "return"; --at) {
    const bool is_call =
        before[at] == "(" && is_identifier(token_at(before, at - 1)) && before[at - 1] != "return";
    if (is_call || is_any_of(before[at], {";", ",", "{", "+"})) return;
  }
  if (token_at(before, at) == "=") --at;
  for (; token_at(before, at) == "]"; at = matching_bracket(before, at) - 1) ++text.dereferences;
  if (!is_identifier(token_at(before, at))) return;
  text.target = before[at];
  while (is_any_of(token_at(before, at - 1), {".", "->"}) && at >= 2) at -= 2;
  // After a type's name, a star declares a pointer and is not a dereference.
  if (token_at(before, at - 1) == "*" &&
      is_any_of(token_at(before, at - 2), {"", ";", "{", "(", ")", "else"})) {
    ++text.dereferences;
  }
}

}  // namespace

std::optional<std::string> read_source(const std::string& path) {
  const FileDescriptor file = open_regular_file(path);
  struct stat status {};
  // Files in /proc have no size, and reading some of them consumes their content.
  if (!file.is_open() || fstat(file.number(), &status) != 0 || status.st_size == 0) return {};
  auto text = read_up_to(file.number(), most_source_bytes + 1);
  if (text && text->size() > most_source_bytes) return std::nullopt;
  return text;
}

Tokens tokens_of(std::string_view line) {
  Tokens tokens;
  while (!(line = trim(line)).empty() && tokens.size() < most_tokens) {
    const std::string_view token = line.substr(0, token_letters(line));
    const bool is_comment = token.starts_with("//") || token.starts_with("/*");
    if (!is_comment && !token.starts_with('"')) tokens.emplace_back(token);
    line.remove_prefix(token.size());
  }
  return tokens;
}

std::optional<Tokens> tokens_at(const SourceFrame& frame) {
  const auto text = read_source(frame.file);
  if (!text) return std::nullopt;
  const std::vector<std::string_view> lines = split(*text, '\n');
  const auto number = static_cast<std::size_t>(frame.line);
  if (number == 0 || number > lines.size()) return Tokens();
  Tokens tokens = number > 1 ? tokens_of(lines[number - 2]) : Tokens();
  if (!tokens.empty() && tokens.back() != "=") tokens.clear();
  for (std::string& token : tokens_of(lines[number - 1])) tokens.push_back(std::move(token));
  return tokens;
}

bool mentions(const Tokens& tokens, std::string_view name) {
  return std::ranges::find(tokens, name) != tokens.end();
}

std::optional<AllocationText> read_allocation(const Tokens& tokens) {
  std::vector<std::size_t> calls;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (is_allocating_call(tokens, index)) calls.push_back(index);
  }
  if (calls.size() != 1) return std::nullopt;
  const std::size_t call = calls.front();
  const TokenSpan all(tokens);
  AllocationText text;
  if (tokens[call] == "new") {
    read_new(all.subspan(call + 1), text);
  } else {
    read_arguments(all.first(matching_bracket(all, call + 1)).subspan(call + 2), text);
  }
  if (tokens[call] != "posix_memalign") read_target(all.first(call), text);
  return text;
}

}  // namespace bytelane::profile
