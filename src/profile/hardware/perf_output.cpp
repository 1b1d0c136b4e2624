#include "profile/hardware/perf_output.hpp"

#include <algorithm>
#include <random>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "system/signal_scope.hpp"

namespace bytelane::profile {
namespace {

constexpr std::size_t longest_perf_line_bytes = 64U << 10U;

std::string random_mark() {
  std::random_device random;
  return fmt::format("end-{:08x}{:08x} ", random(), random());
}

std::vector<std::string> wrapped(const std::string& end_mark,
                                 const std::vector<std::string>& arguments) {
  constexpr const char* script = R"sh(exec 3>&1
complaints=$(DEBUGINFOD_URLS= perf "$@" 2>&1 >&3)
printf '\n%s%d\n%s\n' "$0" "$?" "$complaints")sh";
  std::vector<std::string> command{"/bin/sh", "-c", script, end_mark};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace

PerfOutput::PerfOutput(const std::vector<std::string>& arguments)
    : end_mark_(random_mark()), process_(wrapped(end_mark_, arguments)) {}

std::optional<std::string> PerfOutput::take_line() {
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos && buffer_.size() - start_ < longest_perf_line_bytes) {
    if (process_.has_finished()) return std::nullopt;
    if (SignalScope::stop_is_pending()) throw Error(ErrorKind::failed, "interrupted");
    buffer_.erase(0, std::exchange(start_, 0));
    buffer_ += process_.read(std::chrono::milliseconds(100));
    end = buffer_.find('\n');
  }
  end = std::min(end, buffer_.size() - 1);
  const std::size_t start = std::exchange(start_, end + 1);
  return buffer_.substr(start, end - start);
}

void PerfOutput::check_ending(const std::string& status) {
  if (status == "0") return;
  if (status == "127") {
    throw unavailable({"perf is not installed, and only it can read this file",
                       "install it: sudo apt install linux-perf (Ubuntu: linux-tools-generic)"});
  }
  constexpr std::size_t most_complaint_bytes = 400;
  std::string complaint;
  for (auto line = take_line(); line && complaint.size() < most_complaint_bytes;
       line = take_line()) {
    if (!trim(*line).empty()) complaint += " " + std::string(trim(*line));
  }
  throw Error(ErrorKind::bad_input,
              fmt::format("perf cannot read it (exit status {}):{}", status,
                          printable(complaint.substr(0, most_complaint_bytes))),
              "if it is damaged, record again; otherwise use a perf at least as new as the one "
              "that wrote it");
}

std::optional<std::string> PerfOutput::next_line() {
  if (has_ended_) return std::nullopt;
  auto line = take_line();
  if (!line) throw Error(ErrorKind::failed, "perf was killed");
  if (!line->starts_with(end_mark_)) return line;
  has_ended_ = true;
  check_ending(line->substr(end_mark_.size()));
  return std::nullopt;
}

std::string PerfOutput::rest() {
  constexpr std::size_t most_text_bytes = std::size_t{16} << 20U;
  std::string text;
  while (const auto line = next_line()) {
    if (text.size() < most_text_bytes) text += *line + "\n";
  }
  return text;
}

}  // namespace bytelane::profile
