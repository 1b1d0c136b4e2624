#include "formats/perf_stat.hpp"

#include <algorithm>
#include <array>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/pasted_text.hpp"

namespace bytelane {
namespace {

constexpr std::string_view plain_heading = "Performance counter stats for ";
constexpr std::size_t most_line_bytes = 4096;

// The separator follows the first field, whose own characters it cannot begin with.
std::optional<std::string> separator_of(std::string_view line) {
  std::size_t start = line.starts_with("<not ") ? line.find('>') + 1 : 0;
  start = line.find_first_not_of("0123456789.CPUSDN", start);
  for (int attempt = 0; attempt < 3 && start < line.size(); ++attempt) {
    for (std::size_t length = 1; length <= 4; ++length) {
      if (parse_separated_count(line, line.substr(start, length)))
        return std::string(line.substr(start, length));
    }
    start =
        line.find_first_not_of("0123456789.CPUSDN", start + 1);  // past a decimal comma, or "S0-D0"
  }
  return std::nullopt;
}

Error second_run(const PastedLine& line) {
  return line.refusal("a second run starts here", "give one run at a time");
}

class PerfParser {
 public:
  void add(const PastedLine& line) {
    const std::string_view text = line.text;
    follows_gap_ = follows_gap_ || line.follows_gap;
    if (text.size() > most_line_bytes) {
      if (has_started()) throw line.refusal("this line is too long to be perf's");
    } else if (text.starts_with(plain_heading)) {
      read_heading(line);
    } else if (text.starts_with("# started on")) {
      if (!output.counts.empty()) throw second_run(line);
      has_heading = true;
    } else if (text.starts_with('#')) {
      if (contains(text, " time ") && contains(text, " counts ")) form_ = Form::plain_intervals;
    } else if (form_ == Form::plain && contains(text, "seconds time elapsed")) {
      std::string number(words(text).front());
      std::ranges::replace(number, ',', '.');
      if (!has_ended_) output.elapsed_seconds = parse_double(number);
      has_ended_ = true;
    } else if (!has_ended_) {
      read_count(line);
    }
  }

  PerfOutput output;
  bool has_heading = false;

 private:
  enum class Form : std::uint8_t { unknown, plain, plain_intervals, separated, json };

  [[nodiscard]] bool has_started() const { return form_ != Form::unknown; }

  void read_heading(const PastedLine& line) {
    has_heading = true;
    if (form_ == Form::plain_intervals) {  // --summary repeats the intervals' sum
      has_ended_ = true;
    } else if (has_started()) {
      throw second_run(line);
    } else {
      form_ = Form::plain;
    }
    output.subject = line.text.substr(plain_heading.size());
    if (output.subject.ends_with(':')) output.subject.pop_back();
  }

  std::optional<PerfCount> count_in(std::string_view text) {
    if (!has_started()) {
      if (parse_json_count(text)) {
        form_ = Form::json;
      } else if (const auto separator = separator_of(text)) {
        form_ = Form::separated;
        separator_ = *separator;
      } else if (parse_plain_count(text, true)) {
        form_ = Form::plain_intervals;
      }
    }
    if (form_ == Form::json) return parse_json_count(text);
    if (form_ == Form::separated) return parse_separated_count(text, separator_);
    return has_started() ? parse_plain_count(text, form_ == Form::plain_intervals) : std::nullopt;
  }

  // A metric on a line of its own, or a sum of what came before.
  [[nodiscard]] bool is_derived(std::string_view text) const {
    if (form_ == Form::json) return contains(text, "metric-") && !contains(text, "counter-value");
    if (form_ == Form::separated) {
      return text.starts_with("summary") || contains(text, separator_ + separator_ + separator_) ||
             (separator_ == "\t" && words(text).size() < 7 && !contains(text, "-"));
    }
    return contains(text, " #") && words(text.substr(0, text.find(" #"))).size() <= 3 &&
           !contains(text.substr(0, text.find(" #")), "-");
  }

  // What stands above perf's output is the command's own, unless it is shaped like a count.
  void check_line_above() {
    const auto line = std::exchange(line_above_, std::nullopt);
    if (!line || form_ == Form::plain) return;
    const bool is_separated = form_ == Form::separated && separator_ != " " &&
                              std::ranges::count(line->text, separator_[0]) >= 4;
    if (is_separated || contains(line->text, "counter-value"))
      throw line->refusal("not a count of perf stat");
  }

  // A plain line that is cut still reads, with a wrong name or without its percentage.
  [[nodiscard]] bool may_have_lost_its_end(const PastedLine& line, const PerfCount& count) const {
    if (!line.is_last || form_ == Form::separated || form_ == Form::json) return false;
    if (base_unit_of(count.event).name != count.event) return true;  // that is its unit
    return line.may_be_cut && !output.counts.empty() &&
           std::ranges::count(output.counts, count.event, &PerfCount::event) == 0 &&
           (!count.time_seconds || count.time_seconds != output.counts.front().time_seconds);
  }

  void check_order(const PastedLine& line, const PerfCount& count) {
    const auto& time = count.time_seconds;
    if (time && (*time <= 0 || *time >= 1e9)) throw line.refusal("this is no time of a run");
    // Runs that were appended to one file have nothing else between them.
    if (!time && count.event == "duration_time" && count.value > 0) {
      if (duration_ns_.value_or(count.value) != count.value && count.place.empty())
        throw second_run(line);
      duration_ns_ = count.value;
    }
    const bool follows_gap = std::exchange(follows_gap_, false);
    if (output.counts.empty()) return;
    const auto& before = output.counts.back().time_seconds;
    if (time < before || time.has_value() != before.has_value()) {
      throw line.refusal("the time goes back here", "give one run at a time");
    }
    if (follows_gap && (time != before || !count.place.empty())) {
      throw line.refusal("intervals or CPUs are left out before this line",
                         "give one unbroken part");
    }
  }

  void read_count(const PastedLine& line) {
    auto count = count_in(line.text);
    if (!has_started()) {
      line_above_ = line;
      return;
    }
    check_line_above();
    if (!count) {
      if (is_derived(line.text) || line.is_last) return;
      throw line.refusal(
          "not a count of perf stat",
          "--per-thread and -G are not read; keep the command's own output apart with perf's -o");
    }
    if (may_have_lost_its_end(line, *count)) return;
    has_ended_ =
        !output.counts.empty() && output.counts.back().time_seconds && !count->time_seconds;
    if (has_ended_) return;  // --summary
    check_order(line, *count);
    output.counts.push_back(std::move(*count));
  }

  Form form_ = Form::unknown;
  std::string separator_;
  std::optional<PastedLine> line_above_;
  std::optional<double> duration_ns_;
  bool follows_gap_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::optional<PerfOutput> parse_perf_stat(const std::string& file, std::string_view text) {
  PerfParser parser;
  for (const PastedLine& line : pasted_lines(file, text, {"perf", "cat"})) parser.add(line);
  if (parser.output.counts.empty() && parser.has_heading) {
    throw Error(ErrorKind::bad_input, file + " is from perf stat, but has no counts",
                "run perf without --metric-only and --null");
  }
  if (parser.output.counts.empty()) return std::nullopt;
  return std::move(parser.output);
}

}  // namespace bytelane
