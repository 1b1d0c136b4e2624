#include "perf_text/perf_stat.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "perf_text/perf_fields.hpp"

namespace bytelane {
namespace {

constexpr std::string_view title_start = "Performance counter stats for ";
constexpr std::size_t most_line_bytes = 4096;

Error second_run(const PastedLine& line) {
  return line.refusal("a second run starts here", "give one run at a time");
}

// Any text may be the separator. It first stands after a number, or after "<not counted>".
std::optional<PerfForm> separated_form_of(std::string_view line) {
  constexpr int most_numbers = 6;  // as in "S0-D0-L3-ID0"
  constexpr std::size_t longest_separator = 4;
  std::optional<PerfForm> found;
  std::string text(line);
  std::erase(text, '"');
  int numbers = 0;
  for (std::size_t at = 1; at < text.size() && numbers < most_numbers; ++at) {
    if ((!is_digit(text[at - 1]) && text[at - 1] != '>') || is_digit(text[at])) continue;
    ++numbers;
    for (std::size_t bytes = 1; bytes <= longest_separator; ++bytes) {
      const std::string separator = text.substr(at, bytes);
      if (std::isalnum(static_cast<unsigned char>(separator.back())) != 0) break;
      const auto [kind, count] = read_separated_line(line, separator, false);
      const bool lacks_only_value =
          kind == PerfLineKind::damaged && count.running_ns && perf::looks_like_event(count.event);
      if (kind != PerfLineKind::count && !lacks_only_value) continue;
      PerfForm form{PerfForm::Kind::separated, separator, count.time_seconds.has_value(),
                    count.running_ns.has_value()};
      if (form.has_running_time) return form;
      if (!found && !contains(separator, " ") && perf::looks_like_event(count.event)) found = form;
    }
  }
  return found;
}

// From perf's time on, where the command's own output or a logger's stands before it on the line.
std::string_view without_foreign_start(std::string_view line) {
  if (const auto json = line.find("{\"interval\""); json != std::string_view::npos)
    return line.substr(json);
  constexpr std::size_t decimals = 9;
  for (auto point = line.find('.'); point != std::string_view::npos;
       point = line.find('.', point + 1)) {
    if (line.find_first_not_of("0123456789", point + 1) != point + 1 + decimals) continue;
    const std::size_t start = line.substr(0, point).find_last_not_of("0123456789") + 1;
    if (start < point && point - start < 10 && (start == 0 || line[start - 1] == ' '))
      return line.substr(start);
  }
  return line;
}

std::optional<PerfForm> form_of(std::string_view line, std::size_t indent) {
  if (line.starts_with(title_start)) return PerfForm{.has_title = true};
  // An event's name follows the value. Most rows of other tools' long logs end here.
  const auto value = std::min(line.find_first_of("0123456789<"), line.size());
  if (line.size() > most_line_bytes || !perf::has_letter(line.substr(value))) return std::nullopt;
  if (const auto [kind, count] = read_json_line(line); kind == PerfLineKind::count)
    return PerfForm{PerfForm::Kind::json, {}, count.time_seconds.has_value(), true};
  auto separated = separated_form_of(line);
  if (separated && separated->has_running_time) return separated;
  const auto [kind, count] = read_plain_line(line, indent, false);
  if (kind != PerfLineKind::count) return separated;
  return PerfForm{.has_intervals = count.time_seconds.has_value()};
}

}  // namespace

// A bare number and name may be the command's own output, so a surer line is looked for first.
std::optional<PerfForm> find_perf_form(InputFile& file, std::size_t most_bytes) {
  std::optional<PerfForm> bare;
  PastedLineReader lines(file);
  while (const PastedLine* line = lines.next()) {
    if (lines.bytes_read() > most_bytes) break;
    const auto form = form_of(without_foreign_start(line->text), line->indent);
    if (form && (form->has_title || form->has_intervals || form->has_running_time)) return form;
    if (!bare) bare = form;
  }
  return bare;
}

// The lines around the counts: the title, the headings and the times.
bool PerfReader::read_framing(const PastedLine& line) {
  const std::string_view text = line.text;
  if (text.starts_with(title_start)) {  // with intervals, that of --summary
    if (is_below_title_ || elapsed_seconds || form_.kind != PerfForm::Kind::plain)
      throw second_run(line);
    is_below_title_ = true;
    is_in_title_ = !text.ends_with(':');
    subject =
        text.substr(title_start.size(), text.size() - title_start.size() - (is_in_title_ ? 0 : 1));
    return true;
  }
  if (text.starts_with('#')) {
    const std::string_view rest = trim(text.substr(1));
    if (rest.starts_with("started on") && has_counts_) throw second_run(line);
    return rest.starts_with("started on") || rest.starts_with("time ") ||
           rest.starts_with("Table of") || rest.starts_with("Final");
  }
  if (form_.kind != PerfForm::Kind::plain || !is_digit(text.front()) ||
      !contains(text, " seconds "))
    return false;
  // Above the title, only perf's own nine decimals show a run whose title was left out.
  if (form_.has_title && !is_below_title_ && text.find(' ') - text.find_first_of(".,") != 10)
    return false;
  if (contains(text, " seconds time elapsed")) {
    if (elapsed_seconds) throw second_run(line);
    elapsed_seconds = perf::decimal_number(words(text).front());
    elapsed_noise = noise_in(text);
    return elapsed_seconds.has_value();
  }
  return text.ends_with(" seconds user") || text.ends_with(" seconds sys");
}

PerfLine PerfReader::read_line(const PastedLine& line) const {
  const bool is_outside = form_.has_title ? !is_below_title_ || elapsed_seconds : false;
  if (is_outside || line.text.size() > most_line_bytes) return {};
  const std::string_view text = form_.has_intervals ? without_foreign_start(line.text) : line.text;
  PerfLine read;
  switch (form_.kind) {
    case PerfForm::Kind::plain:
      read = read_plain_line(text, line.indent, is_below_title_);
      break;
    case PerfForm::Kind::separated:
      read = read_separated_line(text, form_.separator, form_.has_intervals);
      break;
    case PerfForm::Kind::json:
      read = read_json_line(text);
  }
  if (read.kind != PerfLineKind::count) return read;
  const PerfCount& count = read.count;
  if (form_.has_intervals && !count.time_seconds)
    return {PerfLineKind::other_output};  // of --summary
  if (count.cpus == 0 && count.state == PerfCount::State::not_counted)
    return {PerfLineKind::other_output};
  const bool lacks_end = form_.kind == PerfForm::Kind::separated && form_.has_running_time
                             ? !count.running_ns
                             : line.may_be_cut && line.text.ends_with(count.event) &&
                                   !perf::looks_like_event(count.event);
  return lacks_end ? PerfLine{PerfLineKind::unfinished} : read;
}

void PerfReader::check_order(const PastedLine& line, const PerfCount& count) {
  const auto& time = count.time_seconds;
  if (time && (*time <= 0 || *time >= 1e9)) throw line.refusal("this timestamp is out of range");
  if (time.has_value() != form_.has_intervals || (elapsed_seconds && !time)) throw second_run(line);
  if (time < time_seconds_) throw line.refusal("the time goes back here", "give one run at a time");
  // Runs that were appended to one file have nothing else between them.
  if (!time && count.event == "duration_time" && count.value > 0 && count.place.empty() &&
      std::exchange(duration_ns_, count.value).value_or(count.value) != count.value) {
    throw second_run(line);
  }
  if (std::exchange(follows_gap_, false) && has_counts_ &&
      (time != time_seconds_ || !count.place.empty())) {
    throw line.refusal("intervals or CPUs are left out before this line",
                       "give a continuous part of the output");
  }
  time_seconds_ = time;
  has_counts_ = true;
}

void PerfReader::pass_over(const PastedLine& line) {
  if (!is_in_title_) passed_over.add(line);
  is_in_title_ = is_in_title_ && !line.text.ends_with(':');
}

void PerfReader::refuse(const PastedLine& line, bool unless_last) {
  unfinished_ = line.refusal("not a count of perf stat",
                             "give the file as perf wrote it: with -o, without --metric-only, "
                             "and not rounded by a spreadsheet");
  if (!unless_last) throw Error(*unfinished_);
  passed_over.add(line);
}

// A count is held back until the next, since its share of the time may follow on a later line.
std::optional<PerfCount> PerfReader::next() {
  using enum PerfLineKind;
  while (const PastedLine* line = lines_.next()) {
    follows_gap_ = follows_gap_ || line->follows_gap;
    PerfLine read = read_framing(*line) ? PerfLine{other_output} : read_line(*line);
    if (read.kind == text) {
      pass_over(*line);
      continue;
    }
    if (unfinished_) throw Error(*unfinished_);
    if (read.kind == count) {
      is_in_title_ = false;
      check_order(*line, read.count);
      if (auto earlier = std::exchange(held_, std::move(read.count))) return earlier;
    } else if (read.kind == further_metric) {
      if (held_ && read.count.running_fraction < 1)
        held_->running_fraction = read.count.running_fraction;
    } else if (read.kind == other_output) {
      if (held_) return std::exchange(held_, std::nullopt);
    } else {
      refuse(*line, read.kind == unfinished);
    }
  }
  return std::exchange(held_, std::nullopt);
}

}  // namespace bytelane
