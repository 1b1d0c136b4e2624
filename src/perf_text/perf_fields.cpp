#include "perf_text/perf_fields.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane::perf {
namespace {

// "S0", "S0-D1-C2", "S0-D0-L3-ID8", "S0-D0-CLS4", "N1"
bool is_group_of_cpus(std::string_view field) {
  return field.size() > 1 && (field[0] == 'S' || field[0] == 'N') && is_digit(field[1]) &&
         field.find_first_not_of("0123456789-DCLIS", 1) == std::string_view::npos;
}

bool starts_as_value(std::string_view field) {
  return !field.empty() && (is_digit(field.front()) || field.starts_with("<not"));
}

// A thread's name may hold anything, blanks and the separator too. Its id follows a dash.
std::size_t fields_of_thread(Fields fields) {
  constexpr std::size_t most_fields = 8;
  for (std::size_t at = 0; at < std::min(fields.size(), most_fields); ++at) {
    const auto dash = fields[at].rfind('-');
    if (dash != std::string_view::npos && is_digits(fields[at].substr(dash + 1)) &&
        (at + 1 == fields.size() || fields[at + 1].empty() || starts_as_value(fields[at + 1]))) {
      return at + 1;
    }
    if (looks_like_event(fields[at]) && starts_as_value(fields.front())) break;
  }
  return 0;
}

}  // namespace

// perf never prints three decimals, so a mark with three digits after it separates thousands.
std::optional<double> localised_number(std::string_view text) {
  if (text.empty() || !is_digit(text.front()) || !is_digit(text.back())) return std::nullopt;
  const auto mark = text.find_last_of(".,");
  const bool has_decimals = mark != std::string_view::npos && text.size() - mark != 4;
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      plain += text[at];
    } else if (has_decimals && at == mark) {
      plain += '.';
    } else if ((text[at] != '.' && text[at] != ',' && text[at] != '\'' && text[at] != ' ') ||
               (has_decimals && text[at] == text[mark])) {
      return std::nullopt;
    }
  }
  const auto number = parse_double(plain);
  return number < 0x1p64 ? number : std::nullopt;
}

std::optional<double> decimal_number(std::string_view text) {
  std::string plain(text);
  std::ranges::replace(plain, ',', '.');
  return parse_double(plain);
}

bool read_value(PerfCount& count, std::string_view text) {
  if (text == "<not counted>") count.state = PerfCount::State::not_counted;
  if (text == "<not supported>") count.state = PerfCount::State::not_supported;
  const auto number = localised_number(text);
  count.value = number.value_or(0);
  return number || count.state != PerfCount::State::counted;
}

bool read_percentage(PerfCount& count, std::string_view text) {
  const auto percent = localised_number(text);
  if (!percent || *percent > 100.5) return false;
  count.running_fraction = std::min(*percent / 100, 1.0);
  return true;
}

void read_place(PerfCount& count, Fields& fields) {
  if (fields.empty()) return;
  std::size_t taken = 1;
  if (is_group_of_cpus(fields[0])) {
    // The number of CPUs follows, except for an event with the term `percore`.
    const bool has_cpus = std::ranges::none_of(
        fields, [](std::string_view field) { return contains(field, "percore"); });
    if ((has_cpus || (fields.size() > 2 && starts_as_value(fields[2]))) && fields.size() > 1 &&
        is_digits(fields[1]))
      count.cpus = parse_int(fields[taken++]);
    count.place = fields[0];
  } else if (fields[0].starts_with("CPU") && is_digits(fields[0].substr(3))) {
    count.place = fields[0];
    count.cpus = 1;
  } else {
    taken = fields_of_thread(fields);
    count.is_thread = taken > 0;
    count.place = joined(fields.first(taken));
  }
  fields = fields.subspan(taken);
}

std::string_view joined(Fields fields) {
  if (fields.empty()) return {};
  return {fields.front().begin(), fields.back().end()};
}

bool is_known_unit(std::string_view word) {
  static constexpr auto units = std::to_array<std::string_view>(
      {"msec", "ns", "Bytes", "KiB", "MiB", "MB", "Joules", "Watts", "Volts", "Amps", "'C", "rpm"});
  return std::ranges::find(units, word) != units.end();
}

bool looks_like_event(std::string_view word) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"cycles", "instructions", "branches", "faults", "migrations", "slots", "-clock", "-switches",
       "-misses", "-references", "-loads", "-stores", "-prefetches", "-frontend", "-backend",
       "_time"});
  constexpr auto none = std::string_view::npos;
  word = word.substr(0, word.find(" ["));
  if (word.size() < 2 || std::isalpha(static_cast<unsigned char>(word.front())) == 0 ||
      contains(word, " "))
    return false;
  const std::string_view name = word.substr(0, word.find(':'));
  const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
  const auto underscore = word.find('_');
  const bool is_raw = name.size() > 2 && name.starts_with('r') &&
                      name.find_first_not_of("0123456789abcdefABCDEF", 1) == none &&
                      std::ranges::any_of(name, is_digit);
  const bool is_of_pmu = std::ranges::count(word, '/') == 2 && word.size() - word.rfind('/') <= 4 &&
                         !contains(word, "//");
  // A vendor's "l2_rqsts.miss" or "l2_cache_refill", or the tracepoint "sched:sched_switch".
  const bool is_long_name = underscore != none && std::ranges::count_if(word, [](char letter) {
                                                    return contains("_.:", {&letter, 1});
                                                  }) >= 2;
  return name == "cs" || name.starts_with("topdown-") || std::ranges::any_of(endings, ends_name) ||
         is_raw || is_of_pmu || is_long_name;
}

bool may_be_event(std::string_view word) {
  return has_letter(word) && !contains(word, " ") && word.find_first_of("_.:-") < word.size() - 1;
}

bool has_letter(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return std::isalpha(letter) != 0; });
}

bool is_clock(std::string_view event) {
  return event.starts_with("task-clock") || event.starts_with("cpu-clock");
}

void give_clock_its_unit(PerfCount& count, bool has_decimals) {
  if (!is_clock(count.event) || !count.unit.empty()) return;
  count.unit = "msec";
  if (!has_decimals) count.value /= 1e6;
}

}  // namespace bytelane::perf
