#include <algorithm>

#include "base/units.hpp"
#include "bytelane/regions.hpp"
#include "views/findings_view.hpp"
#include "views/json.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

std::vector<Finding> findings_of_notes(const std::vector<Note>& notes) {
  std::vector<Finding> findings(notes.size());
  std::ranges::transform(notes, findings.begin(), [](const Note& note) {
    return Finding{note.code, note.is_warning ? Severity::warning : Severity::note, note.where,
                   note.evidence, note.advice};
  });
  return findings;
}

Json region_count_json(const RegionCount& count) {
  Json row{{"name", count.name},
           {"value", value_in(count.unit, count.value)},
           {"unit", count.unit},
           {"per_item", or_null(count.per_item)},
           {"overhead", or_null(count.overhead)},
           {"mode", name_of(count.mode)},
           {"running_fraction", or_null(count.running_fraction)},
           {"method", nullptr},
           {"scope", name_of(count.scope)}};
  if (count.value) row["method"] = count.scaled ? "scaled" : "counted";
  if (count.partial) row["partial"] = true;
  if (!count.reason.empty()) row[count.value ? "partial_reason" : "unavailable"] = count.reason;
  return row;
}

std::string region_figure(double value, const std::string& unit, bool is_per_item) {
  if (unit == "seconds") return format_seconds(value);
  if (unit == "bytes" && (!is_per_item || value >= 1e3)) return format_bytes(value);
  if (unit == "count" && (!is_per_item || value >= 1e3)) return format_count(value);
  const std::string digits = value < 1 ? fmt::format("{:.3g}", value) : format_fixed(value, 2);
  return unit == "count" ? digits : digits + " " + unit;
}

std::string region_remarks(const RegionCount& count) {
  std::vector<std::string> remarks;
  if (count.scope == CountScope::sockets) remarks.emplace_back("whole sockets, not this program");
  if (count.partial) remarks.emplace_back("partial");
  if (count.scaled) {
    remarks.push_back(fmt::format("scaled from {} of the time",
                                  format_percent(count.running_fraction.value_or(0), 1)));
  }
  if (count.mode != CountMode::all) {
    remarks.emplace_back(count.mode == CountMode::user ? "user space only" : "kernel only");
  }
  if (count.overhead > count.value) remarks.emplace_back("less than the cost of measuring");
  return fmt::format("{}", fmt::join(remarks, ", "));
}

std::vector<Cell> region_line(const RegionCount& count) {
  if (!count.value) return {{"  " + count.name}, {"not measured"}};
  return {{"  " + count.name},
          {region_figure(*count.value, count.unit, false)},
          {count.per_item ? region_figure(*count.per_item, count.unit, true) : ""},
          {region_remarks(count)}};
}

// For a region, or one of its threads.
void add_amounts_json(Json& row, const auto& part) {
  row["items"] = part.items;
  row["seconds"] = or_null(part.seconds);
  row["bytes"] = part.bytes > 0 ? Json(part.bytes) : Json();
  row["bytes_per_second"] = or_null(part.bytes_per_second);
  row["events"] = Json::array();
  for (const auto& count : part.counts) row["events"].push_back(region_count_json(count));
}

std::string rate_text(const std::optional<double>& bytes_per_second) {
  return bytes_per_second ? format_fixed(*bytes_per_second / 1e9, 2) + " GB/s" : "";
}

void add_wall_lines(Table& table, const RegionResult& region) {
  if (!region.seconds) {
    const bool is_each_timed =
        region.threads > 1 &&
        std::ranges::all_of(region.each_thread,
                            [](const RegionThread& thread) { return thread.seconds.has_value(); });
    table.add(
        {{"  wall time"},
         {"not measured"},
         {},
         {is_each_timed ? "its threads may have taken turns; put one region around their work"
                        : "too short compared with the cost of measuring, or ended out of order"}});
    return;
  }
  table.add({{"  wall time"},
             {format_seconds(*region.seconds)},
             {region.items > 0 ? format_seconds(*region.seconds / static_cast<double>(region.items))
                               : ""},
             {region.threads > 1 ? "estimated from the threads' times" : ""}});
  if (!region.bytes_per_second) return;
  table.add({{"  declared bytes"},
             {format_bytes(static_cast<double>(region.bytes))},
             {},
             {rate_text(region.bytes_per_second) +
              (region.utilization
                   ? ", " + format_percent(*region.utilization) + " of the saved DRAM limit"
                   : "")}});
}

void add_thread_lines(Table& table, const RegionResult& region) {
  constexpr std::size_t most_threads = 256;
  if (region.each_thread.size() < 2 || region.each_thread.size() > most_threads) return;
  for (const RegionThread& thread : region.each_thread) {
    std::vector<std::string> facts{format_count(static_cast<double>(thread.calls)) +
                                   (thread.calls == 1 ? " call" : " calls")};
    if (thread.bytes_per_second) facts.push_back(rate_text(thread.bytes_per_second));
    for (const RegionCount& count : thread.counts) {
      if (count.value && !count.partial && count.scope != CountScope::sockets)
        facts.push_back(count.name + " " + region_figure(*count.value, count.unit, false));
    }
    table.add({{fmt::format("  thread {}", thread.id)},
               {thread.seconds ? format_seconds(thread.seconds.value_or(0)) : "-"},
               {},
               {fmt::format("{}", fmt::join(facts, ", "))}});
  }
}

std::string region_heading(const RegionResult& region) {
  std::string text =
      fmt::format("{}: {} call{}", region.path, format_count(static_cast<double>(region.calls)),
                  region.calls == 1 ? "" : "s");
  if (region.threads > 1) text += fmt::format(" on {} threads", region.threads);
  if (region.items > 0) text += ", " + format_count(static_cast<double>(region.items)) + " items";
  return text;
}

// Each reason once, with the events that it applies to.
std::vector<Finding> region_reasons(const RegionReport& report) {
  std::vector<Finding> reasons;
  std::vector<std::pair<std::string, std::string>> seen;
  for (const auto& region : report.regions) {
    for (const auto& count : region.counts) {
      const std::pair key{count.name, count.reason};
      if (count.reason.empty() || std::ranges::count(seen, key) > 0) continue;
      seen.push_back(key);
      const auto same = std::ranges::find(reasons, count.reason, &Finding::evidence);
      if (same == reasons.end()) {
        reasons.push_back({.where = count.name, .evidence = count.reason, .advice = count.fix});
      } else {
        same->where += ", " + count.name;
      }
    }
  }
  return reasons;
}

}  // namespace

std::string to_json(const RegionReport& report) {
  Json json = document("regions");
  json["read_path"] = name_of(report.read_path);
  json["limit_bytes_per_second"] = or_null(report.limit_bytes_per_second);
  json["regions"] = Json::array();
  for (const auto& region : report.regions) {
    Json row{{"name", region.name},
             {"path", region.path},
             {"depth", region.depth},
             {"calls", region.calls},
             {"threads", region.threads}};
    add_amounts_json(row, region);
    row["utilization"] = or_null(region.utilization);
    row["each_thread"] = Json::array();
    for (const RegionThread& thread : region.each_thread) {
      add_amounts_json(
          row["each_thread"].emplace_back(Json{{"thread", thread.id}, {"calls", thread.calls}}),
          thread);
    }
    json["regions"].push_back(std::move(row));
  }
  json["findings"] = findings_json(findings_of_notes(report.notes));
  return json_line(json);
}

std::string to_table(const RegionReport& report) {
  if (report.regions.empty()) return "No region has run.\n";
  Table table("lrrl");
  table.add_heading({"region and event", "total", "per item", ""});
  for (const auto& region : report.regions) {
    table.add_line({region_heading(region)});
    add_wall_lines(table, region);
    for (const auto& count : region.counts) table.add(region_line(count));
    add_thread_lines(table, region);
  }
  auto findings = region_reasons(report);
  for (auto& finding : findings_of_notes(report.notes)) findings.push_back(std::move(finding));
  return table.render({}) + findings_text({}, findings);
}

}  // namespace bytelane
