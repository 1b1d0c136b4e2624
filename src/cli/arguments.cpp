#include "cli/arguments.hpp"

#include <filesystem>
#include <limits>

#include "base/text.hpp"

namespace bytelane::cli {
namespace {

template <typename Parse>
auto parsed(const Arguments& arguments, const Option& option, const std::string& expected,
            const Parse& parse) -> decltype(parse("")) {
  const auto text = arguments.spelling(option);
  if (!text) return std::nullopt;
  auto value = parse(*text);
  if (!value) throw bad_input("{} takes {}, not '{}'", option.key(), expected, *text);
  return value;
}

// The path to check for overwriting. Empty for stdout and stderr, which are never truncated.
std::string file_at_risk(const std::string& path, FileUse use) {
  if (use == FileUse::read) return path == "-" ? "/dev/stdin" : path;
  return path == "-" || path.starts_with("/dev/std") ? "" : path;
}

// Devices do not count, since naming /dev/null twice does no harm.
bool name_one_file(const std::string& left, const std::string& right) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(left, error))
    return fs::is_regular_file(left, error) && fs::equivalent(left, right, error);
  return !left.empty() && fs::absolute(left, error).lexically_normal() ==
                              fs::absolute(right, error).lexically_normal();
}

}  // namespace

void Arguments::add(const Option& option, std::vector<std::string> values) {
  for (const std::string& value : values) {
    if (option.file != FileUse::none && value.empty())
      throw bad_input("{} is empty, but must name a file", option.key());
    if (option.file != FileUse::none) check_file(option.key(), value, option.file);
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      throw bad_input("{} {} one of {}, not '{}'", option.key(),
                      option.is_positional() ? "is" : "takes", fmt::join(option.choices, ", "),
                      value);
    }
  }
  given_[option.key()] = {std::move(values), option.file};
}

void Arguments::check_file(const std::string& key, const std::string& path, FileUse use) const {
  for (const auto& [other_key, other] : given_) {
    if (other.file == FileUse::none || (other.file == FileUse::read && use == FileUse::read))
      continue;
    for (const std::string& other_path : other.values) {
      if (!name_one_file(file_at_risk(path, use), file_at_risk(other_path, other.file))) continue;
      if (other.file == use) throw bad_input("{} and {} would both write {}", other_key, key, path);
      throw bad_input("{} would overwrite {}, which is being read",
                      use == FileUse::written ? key : other_key,
                      use == FileUse::written ? path : other_path);
    }
  }
}

std::vector<std::string> Arguments::all(const Option& option) const {
  return has(option) ? given_.at(option.key()).values : std::vector<std::string>{};
}

std::optional<std::string> Arguments::spelling(const Option& option) const {
  return has(option) ? std::optional(given_.at(option.key()).values.back()) : std::nullopt;
}

std::optional<int> Arguments::whole_number(const Option& option, int least) const {
  const std::string given(trim(spelling(option).value_or("")));
  if (is_digits(given) && !parse_int(given)) {
    throw bad_input("{} {} is over the limit for whole numbers, {}", option.key(), given,
                    std::numeric_limits<int>::max());
  }
  return parsed(*this, option, fmt::format("a whole number from {} up", least),
                [&](std::string_view text) {
                  const auto number = parse_int(text);
                  return number >= least ? number : std::nullopt;
                });
}

std::optional<std::uint64_t> Arguments::operator[](const SizeOption& option) const {
  return parsed(*this, option, "a size such as 64, 4KiB or 1GB, under 4 EiB", parse_size_bytes);
}

std::optional<std::uint64_t> Arguments::operator[](const AddressOption& option) const {
  return parsed(*this, option, "an address such as 0x1f40 or 8000, of up to 64 bits",
                parse_address);
}

std::optional<Nanoseconds> Arguments::operator[](const TimeOption& option) const {
  const char* expected = "a time such as 0.5 (seconds) or 100ms, from a nanosecond to 146 years";
  return parsed(*this, option, expected, parse_duration);
}

std::optional<double> Arguments::operator[](const ShareOption& option) const {
  return parsed(*this, option, "a share from 0 to 1, such as 0.8 or 80%",
                [](std::string_view text) {
                  const bool is_percentage = text.ends_with('%');
                  auto share = parse_double(text.substr(0, text.size() - (is_percentage ? 1 : 0)));
                  if (share && is_percentage) *share /= 100;
                  return share >= 0 && share <= 1 ? share : std::nullopt;
                });
}

std::optional<double> Arguments::operator[](const RateOption& option) const {
  return parsed(*this, option, "a rate in GB/s, such as 25 or 25GB/s, from 1 MB/s to 100 TB/s",
                parse_bytes_per_second);
}

std::vector<int> Arguments::operator[](const ListOption& option) const {
  const char* expected =
      "a list such as 0,4 or 0-3, with at most 65536 numbers, each up to 2147483647";
  const auto numbers = parsed(*this, option, expected, [](std::string_view text) {
    auto list = parse_number_list(text);
    return list && !list->empty() ? list : std::nullopt;
  });
  return numbers.value_or(std::vector<int>{});
}

void Arguments::forbid_together(const Option& option, const Options& others) const {
  const auto other = std::ranges::find_if(others, [this](const Option& one) { return has(one); });
  if (has(option) && other != others.end())
    throw bad_input("{} cannot be combined with {}", option.key(), other->key());
}

}  // namespace bytelane::cli
