#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/finding.hpp"
#include "base/errors.hpp"
#include "system/input_file.hpp"

namespace bytelane {

// A line of another program's output, as a user saved or pasted it.
struct PastedLine {
  std::string_view file;
  std::size_t number = 0;
  std::string_view text;    // trimmed
  bool may_be_cut = false;  // it is the last, and nothing shows that its last word is whole
  bool is_last = false;
  bool follows_gap = false;  // "..." stands before it
  bool precedes_gap = false;
  std::size_t indent = 0;

  // "FILE:12: what is wrong: 'the line'"
  [[nodiscard]] Error refusal(std::string_view problem, std::string fix = {}) const;
};

// Without the colour codes and no-break spaces that terminals and web pages add.
[[nodiscard]] std::string plain_text(std::string_view text);

// Leaves out blank lines, and "...", which marks its neighbours. The lines point into `file` and
// `text`.
[[nodiscard]] std::vector<PastedLine> pasted_lines(std::string_view file, std::string_view text);

// The same lines as plain text, from the start of a file of any length. `is_last` is never set.
class PastedLineReader {
 public:
  // The file must outlive it.
  explicit PastedLineReader(InputFile& file) : file_(&file) { file.rewind(); }
  PastedLineReader(const PastedLineReader&) = delete;
  PastedLineReader& operator=(const PastedLineReader&) = delete;

  // Null at the end. A line holds until the next call.
  [[nodiscard]] const PastedLine* next();
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

 private:
  InputFile* file_;
  std::string text_;
  std::vector<PastedLine> lines_;
  std::size_t next_ = 0;
  std::size_t lines_before_ = 0;
  std::size_t bytes_read_ = 0;
};

// The lines among another program's output that are not its own: prompts, dates, a user's remarks.
class PassedOverLines {
 public:
  void add(const PastedLine& line);
  // Counts them and shows where the first is. None if there were none.
  [[nodiscard]] std::optional<Finding> note() const;

 private:
  std::size_t count_ = 0;
  std::string first_file_;
  std::size_t first_number_ = 0;
};

}  // namespace bytelane
