#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/json_input.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "formats/perf_stat.hpp"

namespace bytelane {
namespace {

using Fields = std::vector<std::string>;

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

// perf never prints three decimals, so a mark with three digits after it separates thousands.
std::optional<double> localised_number(std::string_view text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  const auto mark = text.find_last_of(".,");
  const bool has_decimals = mark != std::string_view::npos && text.size() - mark != 4;
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      plain += text[at];
    } else if (has_decimals && at == mark) {
      plain += '.';
    } else if (text[at] != '.' && text[at] != ',' && text[at] != '\'') {
      return std::nullopt;
    }
  }
  const auto number = parse_double(plain);
  return number < 0x1p64 ? number : std::nullopt;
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
  if (!percent || *percent > 100) return false;
  count.running_fraction = *percent / 100;
  return true;
}

// "1.001234567", with a point in every locale.
bool is_timestamp(std::string_view text) {
  const auto point = text.find('.');
  return point != std::string_view::npos && text.size() - point == 10 &&
         is_digits(text.substr(0, point)) && is_digits(text.substr(point + 1));
}

// Takes the time and the place off the front; returns where the value stands.
std::size_t read_prefix(PerfCount& count, const Fields& fields) {
  std::size_t at = 0;
  if (at < fields.size() && is_timestamp(fields[at]))
    count.time_seconds = parse_double(fields[at++]);
  if (at >= fields.size()) return at;
  const std::string& place = fields[at];
  if (place.starts_with("CPU") && is_digits(place.substr(3))) {
    count.place = place;
    return at + 1;
  }
  // Sockets, dies, cores and nodes come with their number of CPUs.
  if (place.size() > 1 && (place[0] == 'S' || place[0] == 'N') && is_digit(place[1])) {
    count.place = place;
    return at + 2;
  }
  return at;
}

// "1 234 567" and its typographic kin become one word.
std::string without_spaced_thousands(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    std::size_t mark = line.front() == ' ' ? 1 : 0;
    if (line.starts_with("\u202f") || line.starts_with("\u2019") || line.starts_with("\u2009"))
      mark = 3;
    const std::string_view after = line.substr(mark);
    if (mark > 0 && !text.empty() && is_digit(text.back()) && after.size() > 3 &&
        is_digits(after.substr(0, 3)) && !is_digit(after[3])) {
      line = after;
    }
    text += line.front();
    line.remove_prefix(1);
  }
  return text;
}

Fields split_by(std::string_view line, std::string_view separator) {
  Fields fields;
  for (std::size_t start = 0; start <= line.size();) {
    const auto end = std::min(line.find(separator, start), line.size());
    fields.emplace_back(trim(line.substr(start, end - start)));
    start = end + separator.size();
  }
  return fields;
}

std::string event_in(const Fields& fields, std::size_t first, std::size_t end,
                     std::string_view separator) {
  // -r puts its variance after the event.
  while (end > first + 1 && (fields[end - 1].ends_with('%') || is_digits(fields[end - 1]))) --end;
  std::string event = fields[first];
  for (std::size_t part = first + 1; part < end; ++part)
    event += std::string(separator) + fields[part];
  return event;
}

void join_with_next(Fields& fields, std::size_t at, std::string_view between) {
  fields[at] += std::string(between) + fields[at + 1];
  fields.erase(fields.begin() + static_cast<std::ptrdiff_t>(at) + 1);
}

}  // namespace

std::optional<PerfCount> parse_plain_count(std::string_view line, bool has_time) {
  PerfCount count;
  if (const auto open = line.rfind('('); line.ends_with("%)") && open != std::string_view::npos) {
    read_percentage(count, trim(line.substr(open + 1, line.size() - open - 3)));
  }
  const std::string figures =
      without_spaced_thousands(line.substr(0, std::min(line.find(" #"), line.find(" ("))));
  const auto parts = words(figures);
  Fields fields(parts.begin(), parts.end());
  const std::size_t at = read_prefix(count, fields);
  if (at + 1 < fields.size() && fields[at] == "<not") join_with_next(fields, at, " ");
  if (fields.size() > at + 2 && fields.back().starts_with('['))
    join_with_next(fields, fields.size() - 2, " ");
  if (count.time_seconds.has_value() != has_time || fields.size() < at + 2 ||
      fields.size() > at + 3 || !read_value(count, fields[at])) {
    return std::nullopt;
  }
  if (fields.size() == at + 3) count.unit = fields[at + 1];
  count.event = fields.back();
  // Anything else there is an event, and the last word a cgroup.
  const bool is_unit = count.unit.size() <= 7 &&
                       count.unit.find_first_of("-/_:") == std::string::npos &&
                       count.unit != "cycles" && count.unit != "faults";
  return is_unit ? std::optional(count) : std::nullopt;
}

std::optional<PerfCount> parse_separated_count(std::string_view line, std::string_view separator) {
  PerfCount count;
  Fields fields = split_by(line, separator);
  const std::size_t at = read_prefix(count, fields);
  // A decimal comma, or the blank in "<not counted>", may be the separator too.
  if (at + 1 < fields.size() &&
      (fields[at] == "<not" || (separator == "," && is_digits(fields[at + 1])))) {
    join_with_next(fields, at, separator);
  }
  if (fields.size() < at + 5 || !read_value(count, fields[at])) return std::nullopt;
  count.unit = fields[at + 1];
  // Nothing is quoted, so the event reaches up to the running time and its percentage.
  for (std::size_t time = at + 3; time + 1 < fields.size(); ++time) {
    if (!is_digits(fields[time])) continue;
    std::string percent = fields[time + 1];
    if (separator == "," && is_digits(percent) && time + 2 < fields.size())
      percent += "," + fields[time + 2];
    if (percent.size() < 4 || percent.find_first_of(".,") != percent.size() - 3 ||
        !read_percentage(count, percent))
      continue;
    count.event = event_in(fields, at + 2, time, separator);
    return count.event.empty() ? std::nullopt : std::optional(count);
  }
  return std::nullopt;
}

std::optional<PerfCount> parse_json_count(std::string_view line) {
  // With a decimal comma, perf's numbers are no JSON.
  std::string text(line);
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] == ',' && is_digit(text[at - 1]) && is_digit(text[at + 1])) text[at] = '.';
  }
  if (std::ranges::count(text, '{') + std::ranges::count(text, '[') > most_json_depth)
    return std::nullopt;
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const auto field = [&](const char* key) {
    const auto value = json.is_object() ? json.value(key, nlohmann::json("")) : nlohmann::json("");
    return value.is_string() ? value.get<std::string>()
                             : fmt::format("{:.9f}", value.is_number() ? value.get<double>() : -1);
  };
  PerfCount count{.time_seconds = parse_double(field("interval")),
                  .event = field("event"),
                  .unit = field("unit")};
  for (const char* key : {"socket", "die", "core", "node"}) count.place += field(key);
  if (!field("cpu").empty()) count.place = "CPU" + field("cpu");
  if (count.event.empty() || !field("thread").empty() || !field("cgroup").empty() ||
      !read_value(count, field("counter-value")) ||
      !read_percentage(count, field("pcnt-running"))) {
    return std::nullopt;
  }
  return count;
}

}  // namespace bytelane
