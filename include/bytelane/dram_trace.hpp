#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "bytelane/dram_model.hpp"

// Text traces of memory requests. Bad input throws Error.
namespace bytelane::model {

inline constexpr std::size_t most_trace_line_bytes = 1024;

enum class TraceFormat : std::uint8_t {
  addresses,         // 0x1f40, or decimal
  load_store,        // LD 0x1f40, ST 8000: Ramulator 2
  ramulator_memory,  // 0x1f40 R, always hexadecimal: Ramulator 1
  ramulator_cpu,     // 3 8000 [4096]: instructions, a read, and perhaps a write-back
  dramsim3,          // 0x1f40 READ 120, always hexadecimal
};
[[nodiscard]] const char* name_of(TraceFormat format);

struct TraceLine {
  TraceFormat format = TraceFormat::addresses;
  DramRequest request;
  std::optional<std::uint64_t> write_back_address;
};

// Nothing for a blank line or a # comment. Cycles and instruction counts are checked and dropped.
[[nodiscard]] std::optional<TraceLine> parse_trace_line(std::string_view line);

// Takes a trace in pieces of any size, and holds one line at most. All lines have one format.
class TraceReader {
 public:
  explicit TraceReader(std::function<void(const DramRequest&)> on_request)
      : on_request_(std::move(on_request)) {}

  void read(std::string_view piece);
  // Reads a last line that has no end. Throws if the trace had no request.
  TraceFormat finish();

 private:
  void read_line(std::string_view line);

  std::function<void(const DramRequest&)> on_request_;
  std::string unfinished_line_;
  std::uint64_t line_number_ = 0;
  bool after_carriage_return_ = false;
  std::optional<TraceFormat> format_;
};

}  // namespace bytelane::model
