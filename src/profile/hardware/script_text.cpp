#include "profile/hardware/script_text.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane::profile {
namespace {

// Parses a line from the left. One missing or malformed part makes the whole line invalid.
class LineScanner {
 public:
  explicit LineScanner(std::string_view text) : rest_(text) {}

  bool skip(std::string_view start) {
    skip_blanks();
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }

  std::string_view until(std::string_view end) {
    skip_blanks();
    const std::size_t length = rest_.find(end);
    if (length == std::string_view::npos) is_spoilt_ = true;
    const std::string_view part = rest_.substr(0, length);
    rest_.remove_prefix(std::min(rest_.size(), part.size() + end.size()));
    return part;
  }

  template <typename Number>
  Number need(std::optional<Number> number) {
    if (!number) is_spoilt_ = true;
    return number.value_or(0);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_spoilt() const { return is_spoilt_; }

 private:
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(' '))); }

  std::string_view rest_;
  bool is_spoilt_ = false;
};

// PERIOD ADDRESS SOURCE |the source in words, which differ from version to version WEIGHT IP
MemorySample scan_sample(LineScanner& scanner) {
  MemorySample sample{.period = scanner.need(parse_unsigned(scanner.until(" "))),
                      .address = scanner.need(parse_hex(scanner.until(" "))),
                      .data_source = scanner.need(parse_hex(scanner.until(" |")))};
  auto last = words(scanner.rest());
  if (last.size() < 2) last.assign(2, {});
  sample.latency_cycles = scanner.need(parse_unsigned(last[last.size() - 2]));
  sample.ip = scanner.need(parse_hex(last.back()));
  return sample;
}

// PID/TID: [START(LENGTH) @ OFFSET DEVICE INODE GENERATION]: RIGHTS PATH
// <BUILD_ID> may stand for the three words after the offset, and the oldest form has none of them.
RecordedMapping scan_mapping(LineScanner& scanner, int& process) {
  process = scanner.need(parse_int(scanner.until("/")));
  scanner.until("[");
  RecordedMapping mapping;
  MapsLine& line = mapping.line;
  line.start = scanner.need(parse_hex(scanner.until("(")));
  line.end = line.start + scanner.need(parse_hex(scanner.until(") @")));
  const auto file = words(scanner.until("]:"));
  line.file_offset = scanner.need(parse_hex(file.empty() ? "" : file.front()));
  if (file.size() == 4) line.inode = scanner.need(parse_unsigned(file[2]));
  if (file.size() == 2 && file[1].size() > 2)
    mapping.build_id = file[1].substr(1, file[1].size() - 2);
  const std::string_view rights = scanner.until(" ");
  line.is_readable = true;
  line.is_executable = contains(rights, "x");
  line.is_shared = rights.ends_with('s');
  line.path = scanner.rest();
  return mapping;
}

// False for a record of another kind.
bool scan_record(LineScanner& scanner, ScriptLine& line) {
  if (scanner.skip("MMAP2") || scanner.skip("MMAP")) {
    line.event = scan_mapping(scanner, line.process);
  } else if (const bool starts = scanner.skip("FORK("); starts || scanner.skip("EXIT(")) {
    line.process = scanner.need(parse_int(scanner.until(":")));
    line.thread = scanner.need(parse_int(scanner.until("):(")));
    line.event = TaskStart{scanner.need(parse_int(scanner.until(":")))};
    if (!starts) line.event = TaskEnd{};
  } else if (scanner.skip("COMM exec:")) {
    line.event = ProgramStart{};
  } else if (scanner.skip("LOST lost")) {
    line.event = LostRecords{scanner.need(parse_unsigned(trim(scanner.rest())))};
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::optional<std::vector<std::string>> script_options(std::string_view event_list) {
  bool has_memory_event = false;
  bool has_spe = false;
  bool all_have_cpus = true;
  bool all_have_times = true;
  for (const auto event : split(event_list, '\n')) {
    LineScanner scanner(event);
    const std::string_view before = scanner.until("sample_type: ");
    if (scanner.is_spoilt()) continue;
    const auto types = split(scanner.until(","), '|');
    const auto has = [&](std::string_view type) { return std::ranges::count(types, type) > 0; };
    has_spe = has_spe || before.starts_with("arm_spe");
    has_memory_event = has_memory_event ||
                       (has("ADDR") && has("DATA_SRC") && (has("WEIGHT") || has("WEIGHT_STRUCT")));
    all_have_cpus = all_have_cpus && has("CPU");
    all_have_times = all_have_times && has("TIME");
  }
  if (!has_memory_event && !has_spe) return std::nullopt;
  std::string fields = "--fields=pid,tid,period,addr,data_src,weight,ip";
  if (all_have_cpus) fields += ",cpu";
  if (all_have_times) fields += ",time";
  // With --symfs=/dev/null perf finds no symbols, and so spends no time on them.
  std::vector<std::string> options{fields, "--ns", "--hide-call-graph", "--symfs=/dev/null"};
  // Otherwise each of SPE's records becomes a sample for every cache and TLB that it went through.
  if (has_spe) options.emplace_back("--itrace=M");
  return options;
}

// PID/TID [CPU] SECONDS: and then a sample or a record
std::optional<ScriptLine> parse_script_line(std::string_view text) {
  LineScanner scanner(text);
  ScriptLine line{.process = scanner.need(parse_int(scanner.until("/"))),
                  .thread = scanner.need(parse_int(scanner.until(" ")))};
  if (scanner.skip("[")) line.cpu = scanner.need(parse_int(scanner.until("]")));
  if (LineScanner ahead = scanner; ahead.until(" ").ends_with(':')) {
    line.time_seconds = scanner.need(parse_double(scanner.until(":")));
  }
  if (!scanner.skip("PERF_RECORD_")) {
    line.event = scan_sample(scanner);
  } else if (!scan_record(scanner, line)) {
    return std::nullopt;
  }
  return scanner.is_spoilt() ? std::nullopt : std::optional(line);
}

BuildIds parse_build_ids(std::string_view text) {
  BuildIds ids;
  for (const auto line : split(text, '\n')) {
    LineScanner scanner(line);
    const std::string_view id = scanner.until(" ");
    if (scanner.skip("/") && id.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      ids.emplace("/" + std::string(scanner.rest()), id);
    }
  }
  return ids;
}

}  // namespace bytelane::profile
