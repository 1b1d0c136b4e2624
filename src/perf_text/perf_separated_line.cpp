// [TIME,] [PLACE,] VALUE, UNIT, EVENT, [CGROUP,] [NOISE%,] RUNNING_NS, SHARE [, METRIC, ITS UNIT]
// Before Linux 4.1 the line ends before RUNNING_NS, and before 3.14 it has no UNIT either.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "perf_text/perf_fields.hpp"

namespace bytelane {
namespace {

using perf::Fields;

// A spreadsheet quotes a number that holds the separator, as "1,234" and "1,5" may.
std::string without_quotes(std::string_view line) {
  std::string text;
  bool is_quoted = false;
  for (const std::string_view piece : split(line, '"')) {
    const auto number = std::exchange(is_quoted, !is_quoted) && contains(piece, ",")
                            ? perf::localised_number(piece)
                            : std::nullopt;
    const bool is_whole = number && *number == std::floor(*number);
    text += number ? fmt::format("{:.{}f}", *number, is_whole ? 0 : 8) : piece;
  }
  return text;
}

std::vector<std::string_view> split_by(std::string_view line, std::string_view separator) {
  std::vector<std::string_view> fields;
  for (std::size_t start = 0; start <= line.size();) {
    const auto end = std::min(line.find(separator, start), line.size());
    const std::string_view field = line.substr(start, end - start);
    fields.push_back(trim(field).empty() ? field.substr(0, 0) : trim(field));
    start = end + separator.size();
  }
  return fields;
}

std::optional<double> time_in(std::string_view field) {
  const auto seconds =
      !field.empty() && is_digit(field.front()) ? perf::decimal_number(field) : std::nullopt;
  return seconds < 1e9 ? seconds : std::nullopt;
}

bool is_whole_time(std::string_view time) {
  const auto mark = time.find_first_of(".,");
  return mark != std::string_view::npos && time.size() - mark == 10;
}

// A spreadsheet shortens the time, so only what follows tells it from a value.
bool starts_with_time(Fields fields, bool has_intervals) {
  if (fields.size() < 2 || !time_in(fields[0])) return false;
  if (is_whole_time(fields[0])) return true;
  if (!has_intervals && fields[0].find_first_of(".,") == std::string_view::npos) return false;
  PerfCount ignored;
  Fields rest = fields.subspan(1);
  if (rest[0].empty() || perf::is_known_unit(rest[0])) return false;
  perf::read_place(ignored, rest);
  return !rest.empty() &&
         (rest[0].starts_with("<not") || perf::localised_number(rest[0]) || parse_double(rest[0]));
}

// Returns where they stand, or the end. Nothing is quoted, so an event's own commas come first.
std::size_t read_running_time(PerfCount& count, Fields fields, bool is_comma_separated) {
  for (std::size_t at = 1; at + 1 < fields.size(); ++at) {
    auto nanoseconds = perf::localised_number(fields[at]);
    if (!nanoseconds) nanoseconds = parse_double(fields[at]);  // a spreadsheet's "4.1E+12"
    const bool has_decimal_comma =
        is_comma_separated && at + 2 < fields.size() && is_digits(fields[at + 1]) &&
        fields[at + 2].size() == 2 && is_digits(fields[at + 2]) &&
        (at + 3 == fields.size() || fields[at + 3].empty() || is_digits(fields[at + 3]));
    if (nanoseconds >= 0 && perf::read_percentage(count, perf::joined(fields.subspan(
                                                             at + 1, has_decimal_comma ? 2 : 1)))) {
      count.running_ns = nanoseconds;
      return at;
    }
  }
  return fields.size();
}

void read_event_and_cgroup(PerfCount& count, Fields fields, std::string_view separator) {
  while (!fields.empty() && fields.back().empty()) fields = fields.first(fields.size() - 1);
  if (fields.size() > 1 && fields.back().ends_with('%')) {  // the noise of -r
    const bool has_decimal_comma = fields.size() > 2 && is_digits(fields[fields.size() - 2]);
    fields = fields.first(fields.size() - (has_decimal_comma ? 2 : 1));
  }
  std::size_t end = std::min<std::size_t>(1, fields.size());
  const bool is_in_names = contains(":-_./", separator);
  while (end < fields.size() && (is_in_names || fields[end].starts_with('[') ||
                                 std::ranges::count(perf::joined(fields.first(end)), '/') == 1)) {
    ++end;
  }
  count.event = perf::joined(fields.first(end));
  count.cgroup = perf::joined(fields.subspan(end));
}

bool starts_with_unit_field(Fields fields) {
  return !fields.empty() && (fields[0].empty() || perf::is_known_unit(fields[0]) ||
                             (fields.size() > 1 && !perf::looks_like_event(fields[0]) &&
                              !perf::may_be_event(fields[0]) && perf::looks_like_event(fields[1])));
}

bool is_name_of_old_form(const PerfCount& count) {
  return perf::looks_like_event(count.event) || perf::may_be_event(count.event);
}

// perf groups no thousands here, so in a value with decimals, "77.618" is one that was shortened.
void settle_decimals(PerfCount& count, std::string_view value) {
  const bool is_whole = count.unit == "ns" || count.unit == "Bytes" ||
                        (count.unit.empty() && !perf::is_clock(count.event));
  if (!is_whole) count.value = parse_double(value).value_or(count.value);
  perf::give_clock_its_unit(count, value.find_first_of(".,") != std::string_view::npos);
}

}  // namespace

PerfLine read_separated_line(std::string_view line, std::string_view separator,
                             bool has_intervals) {
  const std::string unquoted = without_quotes(line);
  const auto all = split_by(unquoted, separator);
  Fields fields = all;
  if (fields[0] == "summary") return {.kind = PerfLineKind::other_output};
  PerfLine read;
  PerfCount& count = read.count;
  if (starts_with_time(fields, has_intervals)) {
    count.time_seconds = time_in(fields[0]);
    fields = fields.subspan(1);
  }
  perf::read_place(count, fields);
  const bool has_prefix = (count.time_seconds && is_whole_time(all[0])) || count.cpus;
  if (fields.size() < 2)
    return {.kind = has_prefix ? PerfLineKind::unfinished : PerfLineKind::text};
  if (fields[0].empty()) return {.kind = PerfLineKind::other_output};

  // A decimal comma, or the blank in "<not counted>", may be the separator too.
  const bool is_split = fields[0] == "<not" || (separator == "," && is_digits(fields[1]));
  const std::string_view value = perf::joined(fields.first(is_split ? 2 : 1));
  fields = fields.subspan(is_split ? 2 : 1);
  const bool has_value = perf::read_value(count, value);
  const bool has_unit = starts_with_unit_field(fields);
  if (has_unit) count.unit = fields[0];
  fields = fields.subspan(has_unit ? 1 : 0);
  const std::size_t names = read_running_time(count, fields, separator == ",");
  read_event_and_cgroup(count, fields.first(names), separator);

  const bool is_perfs = has_prefix || (has_unit && (count.running_ns || has_value)) ||
                        (has_value && !count.running_ns && is_name_of_old_form(count));
  if (!is_perfs) return {};
  if (!has_value) return {PerfLineKind::damaged, count};
  if (!perf::has_letter(count.event))
    return {count.running_ns ? PerfLineKind::damaged : PerfLineKind::unfinished};
  settle_decimals(count, value);
  read.kind = PerfLineKind::count;
  return read;
}

}  // namespace bytelane
