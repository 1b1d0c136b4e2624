#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bytelane/error.hpp"
#include "cli/command.hpp"
#include "system/output_file.hpp"
#include "views/style.hpp"

namespace bytelane::cli {

inline constexpr std::array format_names{"table", "json", "csv"};
inline constexpr ChoiceOption<Format> format_option{
    "--format", "FORMAT", "table (the default), json or csv", format_names};
inline constexpr Flag json_option{"--json", "Short for --format json"};
inline constexpr OutputOption output_option{"-o,--output", "Write the results to FILE"};
inline constexpr OutputOption html_option{
    "--html", "Write an HTML page with charts, as one file that needs no network"};
inline constexpr Flag dry_run_option{"--dry-run",
                                     "Print the counters that would be opened, and open none"};
inline constexpr Flag narrow_option{"--narrow",
                                    "CSV in eight columns, with a line for each figure"};
// Only stat lists these four, which are perf's.
inline constexpr TextOption separator_option{"-x,--field-separator", "SEP",
                                             "Print perf's CSV, in its units, to stderr"};
inline constexpr Flag perf_json_option{"-j,--json-output",
                                       "Print perf's JSON, in its units, to stderr"};
inline constexpr Flag append_option{"--append", "Append to the file that -o names"};
inline constexpr WholeOption log_descriptor_option{"--log-fd",
                                                   "Write the results to this descriptor", "FD"};
[[nodiscard]] inline Options output_options() {
  return listed(format_option, json_option, output_option);
}
[[nodiscard]] Format format_of(const Arguments& arguments);

// Where results go: the -o file, else stdout, or stderr when a measured command has stdout.
class Output {
 public:
  // Opens the file at once, so that a bad path costs no run, but empties it only at the first
  // write. Throws Error if it is a recording, or is being written.
  Output(const Arguments& arguments, const Environment& environment);

  [[nodiscard]] const Style& style() const { return style_; }
  [[nodiscard]] bool is_error_stream() const { return is_error_stream_; }
  // False once nothing more can be written.
  bool write(std::string_view text);
  // Throws Error if anything was lost, unless its reader had left.
  void finish(std::string_view last_text);

 private:
  void open_file(const std::string& path, const Environment& environment);

  Style style_;
  std::string name_ = "the results";
  std::optional<OutputFile> file_;
  int descriptor_;
  bool is_error_stream_ = false;
  bool appends_ = false;
  bool is_first_write_ = true;
  int error_ = 0;
};

// For the file that another option than -o names; none if it is not given.
[[nodiscard]] std::optional<Output> file_output(const Arguments& arguments,
                                                const OutputOption& option,
                                                const Environment& environment);

void print_error(const Environment& environment, const Error& error);

}  // namespace bytelane::cli
