#include "base/text.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <utf8.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <numeric>

#include "base/errors.hpp"

namespace bytelane {
namespace {

constexpr std::string_view blanks = " \t\r\n";

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

// Insertions, deletions, substitutions and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> before_last(right.size() + 1);
  std::vector<std::size_t> last(right.size() + 1);
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= left.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      const std::size_t differs = left[i - 1] == right[j - 1] ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + differs});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
    before_last.swap(last);
    last.swap(row);
  }
  return last.back();
}

// C1 control characters, line separators, and bidirectional-text controls.
bool is_obeyed(std::uint32_t letter) {
  return (letter >= 0x80 && letter <= 0x9f) || (letter >= 0x2028 && letter <= 0x202e) ||
         (letter >= 0x2066 && letter <= 0x2069);
}

std::string spelled_out(std::string_view valid_text) {
  std::string safe;
  safe.reserve(valid_text.size());
  for (const auto* next = valid_text.begin(); next != valid_text.end();) {
    const auto* const start = next;
    const std::uint32_t letter = utf8::unchecked::next(next);
    if (letter < 0x20 || letter == 0x7f) {
      safe += fmt::format("\\x{:02x}", letter);
    } else if (is_obeyed(letter)) {
      safe += fmt::format("\\u{:04x}", letter);
    } else {
      safe.append(start, next);
    }
  }
  return safe;
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

}  // namespace

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.push_back(text.substr(0, text.find_first_of(blanks)));
  }
  return found;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), lower_letter);
  return lowered;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower_letter, lower_letter);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_glob(std::string_view pattern) {
  return pattern.find_first_of("*?[") != std::string_view::npos;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  return fnmatch(lower_case(pattern).c_str(), lower_case(text).c_str(), 0) == 0;
}

std::optional<std::string_view> digits_in_gap(std::string_view pattern, std::string_view gap,
                                              std::string_view name) {
  const auto start = pattern.find(gap);
  if (start == std::string_view::npos) return name == pattern ? std::optional("") : std::nullopt;
  const std::string_view end = pattern.substr(start + gap.size());
  if (!name.starts_with(pattern.substr(0, start)) || !name.substr(start).ends_with(end))
    return std::nullopt;
  const std::string_view digits = name.substr(start, name.size() - start - end.size());
  return is_digits(digits) ? std::optional(digits) : std::nullopt;
}

bool natural_less(const std::string& left, const std::string& right) {
  return strverscmp(left.c_str(), right.c_str()) < 0;
}

std::optional<std::string_view> keyed_value(std::string_view text, std::string_view key) {
  for (const auto line : split(text, '\n')) {
    const auto colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)) == key) {
      return trim(line.substr(colon + 1));
    }
  }
  return std::nullopt;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!is_plain_ascii(text)) {
    const auto valid_bytes =
        static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
    safe += spelled_out(text.substr(0, valid_bytes));
    if (valid_bytes == text.size()) return safe;
    safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[valid_bytes]));
    text.remove_prefix(valid_bytes + 1);
  }
  return safe.append(text);
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(typed);
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 3) + 1;
  const std::string* nearest = nullptr;
  for (const auto& candidate : candidates) {
    const auto [shorter, longer] = std::minmax({candidate.size(), wanted.size()});
    if (longer - shorter >= least) continue;
    if (const auto distance = edit_distance(wanted, lower_case(candidate)); distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : fmt::format("did you mean '{}'?", *nearest);
}

std::string_view utf16_mark_of(std::string_view bytes) {
  for (const std::string_view mark : {"\xff\xfe", "\xfe\xff"}) {
    if (bytes.starts_with(mark)) return mark;
  }
  return {};
}

std::string to_utf8(std::string_view file, std::string_view bytes) {
  if (utf16_mark_of(bytes).empty()) {
    return std::string(bytes.substr(utf8::starts_with_bom(bytes.begin(), bytes.end()) ? 3 : 0));
  }
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  if (units.front() != u'\ufeff') {
    for (char16_t& unit : units) unit = std::rotl(static_cast<std::uint16_t>(unit), 8);
  }
  std::string text;
  try {
    utf8::utf16to8(units.begin() + 1, units.end(), std::back_inserter(text));
  } catch (const utf8::exception&) {
    throw bad_input("{} has UTF-16's byte-order mark, but is not valid UTF-16", file);
  }
  return text;
}

}  // namespace bytelane
