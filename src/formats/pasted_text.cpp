#include "formats/pasted_text.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

constexpr int most_pasted_lines = 10'000'000;

char line_end_of(std::string_view text) { return contains(text, "\n") ? '\n' : '\r'; }

bool is_elision(std::string_view line) {
  if (line.size() > 2 && line.starts_with('[') && line.ends_with(']')) {
    line = line.substr(1, line.size() - 2);
  }
  return line == "…" || line == "……" ||
         (line.size() >= 3 && line.find_first_not_of(". ") == std::string_view::npos);
}

}  // namespace

Error PastedLine::refusal(std::string_view problem, std::string fix) const {
  constexpr std::size_t most_shown = 80;
  return {ErrorKind::bad_input,
          fmt::format("{}:{}: {}: '{}{}'", file, number, problem,
                      printable(text.substr(0, most_shown)), text.size() > most_shown ? "..." : ""),
          std::move(fix)};
}

std::string plain_text(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const std::size_t ordinary = std::min(text.find_first_of("\x1b\xc2"), text.size() - 1);
    plain += text.substr(0, ordinary);
    text.remove_prefix(ordinary);
    const auto code_end = text.starts_with("\x1b[") ? text.find_first_not_of("0123456789;?", 2)
                                                    : std::string_view::npos;
    if (code_end != std::string_view::npos) {
      text.remove_prefix(code_end + 1);
    } else if (text.starts_with("\u00a0")) {
      plain += ' ';
      text.remove_prefix(2);
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

std::vector<PastedLine> pasted_lines(std::string_view file, std::string_view text) {
  std::vector<PastedLine> lines;
  const char line_end = line_end_of(text);
  if (std::ranges::count(text, line_end) > most_pasted_lines) {
    throw bad_input("{} has more than the limit of {} lines", file,
                    format_count(most_pasted_lines));
  }
  const auto all = split(text, line_end);
  bool in_gap = false;
  for (std::size_t at = 0; at < all.size(); ++at) {
    std::string_view line = trim(all[at]);
    const bool ends_in_word = !line.empty() && all[at].back() == line.back();
    if (line.starts_with("^C")) line = trim(line.substr(2));
    const bool is_interrupted =
        line.ends_with("^C") && line.size() > 2 && line[line.size() - 3] != ' ';
    if (line.ends_with("^C")) line = trim(line.substr(0, line.size() - 2));
    if (line.empty()) continue;
    if (is_elision(line)) {
      in_gap = true;
      if (!lines.empty()) lines.back().precedes_gap = true;
      continue;
    }
    lines.push_back({.file = file,
                     .number = at + 1,
                     .text = line,
                     .may_be_cut = is_interrupted || (at + 1 == all.size() && ends_in_word),
                     .follows_gap = std::exchange(in_gap, false),
                     .indent = all[at].find_first_not_of(' ')});
  }
  if (!lines.empty()) lines.back().is_last = true;
  return lines;
}

const PastedLine* PastedLineReader::next() {
  while (next_ == lines_.size()) {
    const bool follows_gap = !lines_.empty() && lines_.back().precedes_gap;
    lines_before_ += static_cast<std::size_t>(std::ranges::count(text_, line_end_of(text_)));
    const std::string piece = file_->read_some_lines();
    bytes_read_ += piece.size();
    text_ = plain_text(piece);
    lines_ = pasted_lines(file_->name(), text_);
    next_ = 0;
    if (piece.empty()) return nullptr;
    for (PastedLine& line : lines_) line.number += lines_before_;
    if (follows_gap && !lines_.empty()) lines_.front().follows_gap = true;
  }
  return &lines_[next_++];
}

void PassedOverLines::add(const PastedLine& line) {
  if (count_++ > 0) return;
  first_file_ = line.file;
  first_number_ = line.number;
}

// The line itself is not quoted: a prompt may hold a secret, and notes end up in shared pages.
std::optional<Finding> PassedOverLines::note() const {
  if (count_ == 0) return std::nullopt;
  return Finding{
      .code = "lines_passed_over",
      .where = first_file_,
      .evidence = count_ == 1 ? fmt::format("line {} is not data, and was skipped", first_number_)
                              : fmt::format("{} lines are not data, and were skipped; the first is "
                                            "line {}",
                                            count_, first_number_)};
}

}  // namespace bytelane
