#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"

namespace bytelane::cli {
namespace {

template <typename Parse>
auto parsed(const Arguments& arguments, const std::string& key, const std::string& expected,
            const Parse& parse) -> decltype(parse("")) {
  const auto text = arguments.text(key);
  if (!text) return std::nullopt;
  auto value = parse(*text);
  if (!value) throw bad_input("{} takes {}, not '{}'", key, expected, *text);
  return value;
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& key) const {
  return has(key) ? values.at(key) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(const std::string& key) const {
  return has(key) ? std::optional(values.at(key).back()) : std::nullopt;
}

std::optional<int> Arguments::integer(const std::string& key, int least) const {
  return parsed(*this, key, fmt::format("a whole number from {} up", least),
                [&](std::string_view text) {
                  const auto number = parse_int(text);
                  return number >= least ? number : std::nullopt;
                });
}

std::optional<std::uint64_t> Arguments::size_bytes(const std::string& key) const {
  return parsed(*this, key, "a size such as 64, 4KiB or 1GB", parse_size_bytes);
}

std::optional<Nanoseconds> Arguments::duration(const std::string& key) const {
  return parsed(*this, key, "a time such as 0.5 (seconds) or 100ms", parse_duration);
}

std::optional<double> Arguments::share(const std::string& key) const {
  return parsed(*this, key, "a share from 0 to 1, such as 0.8 or 80%", [](std::string_view text) {
    const bool is_percentage = text.ends_with('%');
    auto share = parse_double(text.substr(0, text.size() - (is_percentage ? 1 : 0)));
    if (share && is_percentage) *share /= 100;
    return share >= 0 && share <= 1 ? share : std::nullopt;
  });
}

std::optional<double> Arguments::bytes_per_second(const std::string& key) const {
  return parsed(*this, key, "a rate in GB/s, such as 25 or 25GB/s", parse_bytes_per_second);
}

std::vector<int> Arguments::number_list(const std::string& key) const {
  const auto numbers = parsed(*this, key, "a list such as 0,4 or 0-3", [](std::string_view text) {
    auto list = parse_number_list(text);
    return list && !list->empty() ? list : std::nullopt;
  });
  return numbers.value_or(std::vector<int>{});
}

std::optional<std::size_t> Arguments::choice(const std::string& key,
                                             const std::vector<std::string>& choices) const {
  return parsed(*this, key, fmt::format("one of {}", fmt::join(choices, ", ")),
                [&](std::string_view text) -> std::optional<std::size_t> {
                  const auto found = std::ranges::find(choices, text);
                  if (found == choices.end()) return std::nullopt;
                  return static_cast<std::size_t>(found - choices.begin());
                });
}

void Arguments::forbid_together(const std::string& key, const std::string& other) const {
  if (has(key) && has(other)) throw bad_input("{} cannot be combined with {}", key, other);
}

}  // namespace bytelane::cli
