// [TIME] [PLACE] VALUE [UNIT] EVENT [CGROUP] [# METRIC] [( +- NOISE% )] [(SHARE%)]
#include <algorithm>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "perf_text/perf_fields.hpp"

namespace bytelane {
namespace {

using perf::Fields;

constexpr std::string_view noise_start = "( +-";

// "1.001234567", with a point in every locale.
bool is_timestamp(std::string_view text) {
  const auto point = text.find('.');
  return point < 10 && text.size() - point == 10 && is_digits(text.substr(0, point)) &&
         is_digits(text.substr(point + 1));
}

// "1 234 567" and its typographic kin become one word.
std::string without_spaced_thousands(std::string_view line) {
  std::string text;
  text.reserve(line.size());
  for (; !line.empty(); line.remove_prefix(1)) {
    if (!text.empty() && is_digit(text.back()) && !is_digit(line.front())) {
      std::size_t mark = line.front() == ' ' ? 1 : 0;
      if (line.starts_with("\u202f") || line.starts_with("\u2019") || line.starts_with("\u2009"))
        mark = 3;
      const std::string_view after = line.substr(mark);
      if (mark > 0 && after.size() > 3 && is_digits(after.substr(0, 3)) && !is_digit(after[3]))
        line = after;
    }
    text += line.front();
  }
  return text;
}

// Takes "(50.00%)" or old perf's "[50.00%]" off the end, and the noise of -r before it.
void take_share(PerfCount& count, std::string_view& line) {
  const auto open = line.find_last_of("([");
  if (open != std::string_view::npos && (line.ends_with("%)") || line.ends_with("%]")) &&
      perf::read_percentage(count, trim(line.substr(open + 1, line.size() - open - 3)))) {
    line = line.substr(0, open);
  }
  count.noise = noise_in(line);
  line = line.substr(0, line.find(noise_start));
}

// Takes "#  0.50  insn per cycle" off the end.
bool take_metric(std::string_view& line) {
  const auto mark = line.rfind("# ");
  if (mark == std::string_view::npos || (mark > 0 && line[mark - 1] != ' ')) return false;
  const std::string_view rest = trim(line.substr(mark + 1));
  const std::string_view number = rest.substr(0, rest.find(' '));
  if (number.size() > 1 && number.find('-', 1) != std::string_view::npos) return false;  // a thread
  if (mark == 0 && perf::has_letter(number) && !number.ends_with("nan")) return false;   // a remark
  line = line.substr(0, mark);
  return true;
}

// A metric on a line of its own, perhaps after the name of its group, or a line of --table.
std::optional<PerfLineKind> kind_without_count(Fields fields, bool has_metric) {
  if (has_metric && fields.empty()) return PerfLineKind::further_metric;
  const auto is_name = [](std::string_view field) {
    return !is_digit(field[0]) && field[0] != '<';
  };
  const bool is_table_row = fields.size() >= 2 && is_digit(fields[0][0]) &&
                            (fields[1].starts_with("(+") || fields[1].starts_with("(-"));
  if (is_table_row || (has_metric && std::ranges::all_of(fields, is_name)))
    return PerfLineKind::other_output;
  return std::nullopt;
}

bool is_set_apart_from(std::string_view left, std::string_view right) {
  return right.begin() - left.end() > 1;
}

// One blank before it and a short word: a cgroup's name never follows an event like that.
bool starts_with_unit(Fields fields, bool is_set_apart) {
  if (perf::is_known_unit(fields[0])) return true;
  return fields.size() > 1 && !is_set_apart && !perf::looks_like_event(fields[0]) &&
         (perf::looks_like_event(fields[1]) ||
          (fields[0].size() <= 4 && !fields[1].starts_with('(') && !fields[1].starts_with('[')));
}

bool read_names(PerfCount& count, Fields fields, bool is_set_apart) {
  const bool has_unit = starts_with_unit(fields, is_set_apart);
  if (has_unit) count.unit = fields[0];
  fields = fields.subspan(has_unit ? 1 : 0);
  if (fields.empty() || !perf::has_letter(fields[0])) return false;
  count.event = fields[0];
  for (const std::string_view field : fields.subspan(1)) {
    if (field == "(msec)") {
      count.unit = "msec";
    } else if (field.starts_with('[') && field.ends_with(']')) {  // the PMU, with --no-merge
      count.event.append(" ").append(field);
    } else if (count.cgroup.empty()) {
      count.cgroup = field;
    } else {
      return false;
    }
  }
  return true;
}

// `has_marks`: a time or a place stands before the value, or it is one of perf's own words.
PerfLineKind kind_of_unread(std::string_view value, Fields names, bool has_marks, bool has_layout) {
  using enum PerfLineKind;
  const bool is_number = is_digit(value.front()) || value.starts_with("<not");
  const bool has_unit = perf::is_known_unit(names[0]);
  const bool has_event = std::ranges::any_of(names, perf::looks_like_event);
  if (is_number && has_unit && names.size() == 1)
    return has_marks || value.find_first_of(".,") != std::string_view::npos ? unfinished : text;
  if (has_marks) return is_number || has_event ? damaged : text;
  return is_number && has_event && (has_layout || has_unit) ? damaged : text;
}

bool is_of_perf(const PerfCount& count, bool has_layout, bool is_below_title) {
  if (has_layout && (is_below_title || perf::may_be_event(count.event))) return true;
  return perf::looks_like_event(count.event) &&
         (count.cgroup.empty() || has_layout || contains(count.cgroup, "/"));
}

// Right-aligned in 18 columns, as perf prints it.
bool is_aligned(std::string_view line, std::size_t indent, std::string_view value) {
  return indent > 0 && is_digit(line.front()) && indent + value.size() >= 17;
}

}  // namespace

std::optional<double> noise_in(std::string_view line) {
  const auto start = line.find(noise_start);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + noise_start.size());
  const auto percent = perf::decimal_number(line.substr(0, line.find('%')));
  return percent && *percent >= 0 ? std::optional(*percent / 100) : std::nullopt;
}

PerfLine read_plain_line(std::string_view line, std::size_t indent, bool is_below_title) {
  PerfLine read{.count = {.running_fraction = 1}};
  PerfCount& count = read.count;
  take_share(count, line);
  const bool has_metric = take_metric(line);
  const auto before_place = words(line);
  Fields fields = before_place;
  if (fields.size() > (has_metric ? 0 : 1) && is_timestamp(fields[0])) {
    count.time_seconds = parse_double(fields[0]);
    fields = fields.subspan(1);
  }
  perf::read_place(count, fields);
  if (const auto kind = kind_without_count(fields, has_metric)) return {*kind, count};

  const std::string figures = without_spaced_thousands(perf::joined(fields));
  const auto after_place = words(figures);
  fields = after_place;
  const std::size_t value_words = fields.size() > 1 && fields[0] == "<not" ? 2 : 1;
  if (fields.size() <= value_words)
    return {.kind = count.time_seconds ? PerfLineKind::unfinished : PerfLineKind::text};
  const std::string_view value = perf::joined(fields.first(value_words));
  fields = fields.subspan(value_words);
  const bool is_set_apart = is_set_apart_from(value, fields[0]);
  const bool has_decimals = value.find_first_of(".,") != std::string_view::npos &&
                            value.size() - value.find_last_of(".,") != 4;
  const bool has_marks = count.time_seconds || count.cpus || value_words == 2;
  if (!perf::read_value(count, value) || !read_names(count, fields, is_set_apart)) {
    return {.kind = kind_of_unread(value, fields, has_marks, is_set_apart)};
  }
  const bool has_gap =
      is_set_apart || (fields[0] == count.unit && is_set_apart_from(fields[0], fields[1]));
  const bool has_layout = is_aligned(line, indent, value) || has_gap ||
                          (has_decimals && perf::is_known_unit(count.unit));
  if (!has_marks && !is_of_perf(count, has_layout, is_below_title)) return {};
  perf::give_clock_its_unit(count, has_decimals);
  read.kind = PerfLineKind::count;
  return read;
}

}  // namespace bytelane
