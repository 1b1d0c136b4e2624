#include "profile/views/phrases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "profile/views/fitting.hpp"
#include "views/style.hpp"

namespace bytelane::profile {
namespace {

std::string rough_seconds(double seconds) {
  if (seconds < 0.1) return format_fixed(seconds * 1e3, 0) + " ms";
  if (seconds < 1) return fmt::format("{:.2f} s", seconds);
  return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
}

std::string rough_count(std::uint64_t count) {
  const auto value = static_cast<double>(count);
  if (value < 1e6) return format_count(value);
  return fmt::format("{:.{}f} M", value / 1e6, value < 1e7 ? 1 : 0);
}

std::string waiting_clause(const Report& report, double share) {
  std::string amount =
      (report.sampler == Sampler::timer ? "up to " : "about ") + format_percent(share);
  if (share < 0.01) amount = "under 1%";
  return fmt::format("{} of {} CPU time waits for memory (estimated)", amount,
                     report.cpu_seconds ? rough_seconds(*report.cpu_seconds) + " of" : "the");
}

std::string object_noun(const ObjectRow& object) {
  if (object.storage == Storage::global) return "global data";
  if (object.storage == Storage::stack) return "the stack";
  if (!object.name.empty()) return std::string(file_name_of(object.name));
  if (!object.type.empty()) return object.type;
  if (object.storage == Storage::mapping) return "anonymous mapping";
  return object.allocations == 1 ? "heap block" : "heap";
}

// "1.2 M blocks of 48 B"
std::string blocks_phrase(const ObjectRow& object, std::uint64_t blocks) {
  return fmt::format("{}{} blocks{}", object.is_size_estimated ? "about " : "", rough_count(blocks),
                     object.block_bytes ? " of " + format_size(*object.block_bytes) : "");
}

std::string pattern_phrase(const AccessShape& shape) {
  if (shape.pattern == Pattern::sequential) return "sequential";
  if (shape.pattern == Pattern::chase) return "pointer chase";
  if (shape.pattern == Pattern::irregular) return "irregular";
  if (shape.stride_bytes) return fmt::format("stride {}", *shape.stride_bytes);
  return shape.pattern ? "strided" : "";
}

std::string joined(const std::string& first, std::string_view between, const std::string& second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : between, second);
}

// What `columns` leave for a name beside other text. A name keeps a few letters in any case.
std::size_t room_beside(std::string_view other, std::size_t columns) {
  constexpr std::size_t least_columns = 12;
  return std::max(least_columns, columns - std::min(columns, display_width(other)));
}

}  // namespace

std::string verdict_title(const Report& report) {
  static constexpr std::array titles{"Memory-bound", "Not memory-bound", "Inconclusive"};
  return titles.at(static_cast<std::size_t>(report.verdict));
}

std::string verdict_detail(const Report& report) {
  if (report.verdict != MemoryVerdict::inconclusive && report.memory_share)
    return waiting_clause(report, *report.memory_share);
  std::string detail = printable(report.reason);
  if (!detail.empty() && !detail.ends_with('.')) detail += '.';
  if (report.needed_cpu_seconds) {
    detail = joined(detail, " ",
                    fmt::format("A run with about {} of CPU time is enough.",
                                rough_seconds(*report.needed_cpu_seconds)));
  }
  if (!report.cpu_seconds && !(report.objects.empty() && report.sites.empty()))
    detail = joined(detail, " ", "Shares are of the sampled loads' latency.");
  return detail;
}

std::string sampling_facts(const Report& report) {
  static constexpr std::array samplers{"look-ahead", "timer", "hardware"};
  std::string facts = fmt::format(
      "{} {} sample{}", format_count(static_cast<double>(report.samples)),
      samplers.at(static_cast<std::size_t>(report.sampler)), report.samples == 1 ? "" : "s");
  if (report.seconds) facts += " in " + rough_seconds(*report.seconds);
  if (report.memory_share_low && report.memory_share_high) {
    facts += fmt::format("; waiting {} to {} (95% interval, sampling error only)",
                         format_percent(*report.memory_share_low),
                         format_percent(*report.memory_share_high));
  }
  return facts;
}

std::string place_label(const SourcePlace& place) {
  if (!place.file.empty()) {
    return printable(file_name_of(place.file)) +
           (place.line > 0 ? fmt::format(":{}", place.line) : "");
  }
  return joined(printable(file_name_of(place.library)), "+",
                place.offset ? fmt::format("{:#x}", *place.offset) : "");
}

std::string code_label(const SourcePlace& place, std::size_t columns) {
  const std::string position = place_label(place);
  if (place.function.empty()) return position.empty() ? "unknown code" : position;
  const std::string call = place.function + (contains(place.function, "(") ? "" : "()");
  return joined(position, " in ", shortened_name(call, room_beside(position + " in ", columns)));
}

std::string object_label(const ObjectRow& object, std::size_t columns) {
  if (object.storage == Storage::global && !object.name.empty())
    return "global " + shortened_name(object.name, room_beside("global ", columns));
  const auto name_before = [&](const std::string& name, const std::string& rest) {
    return joined(shortened_name(name, room_beside(rest + ", ", columns)), ", ", rest);
  };
  const std::string origin = place_label(object.allocated);
  const std::uint64_t blocks = object.allocations.value_or(0);
  if (object.storage != Storage::heap || blocks <= 1)
    return name_before(object_noun(object), origin);
  std::string label = name_before(object.type, joined(blocks_phrase(object, blocks), ", ", origin));
  // Drop the count of blocks rather than truncate the type's name.
  const bool is_cramped = display_width(label) > columns || contains(label, "..., ");
  if (is_cramped && !object.type.empty()) label = name_before(object.type, origin);
  return label;
}

std::string size_label(const ObjectRow& object) {
  if (!object.bytes) return "-";
  return (object.is_size_estimated ? "about " : "") + format_size(*object.bytes);
}

std::string access_label(const AccessShape& shape, bool is_shared_line) {
  if (is_shared_line) return "shared between threads";
  const double used_bytes = std::round(shape.used_bytes_per_line.value_or(line_bytes));
  // A burst cannot see later reuse, which is likely unless the addresses advance steadily.
  const bool is_steady = shape.pattern != Pattern::chase && shape.pattern != Pattern::irregular;
  if (!is_steady || used_bytes >= line_bytes) return pattern_phrase(shape);
  return joined(pattern_phrase(shape), ", ",
                fmt::format("{:.0f} of {} bytes used", used_bytes, line_bytes));
}

std::string sharing_label(const SharingRow& row, std::size_t columns) {
  const std::string verb = row.writes ? "writes" : "reads";
  const std::string bytes = fmt::format("{} B at offset {}", row.bytes, row.offset_bytes);
  if (row.field.empty()) return verb + " " + bytes;
  return fmt::format("{} {} ({})", verb,
                     shortened_name(row.field, room_beside(verb + "  ()" + bytes, columns)), bytes);
}

}  // namespace bytelane::profile
