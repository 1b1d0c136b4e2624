#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/source.hpp"
#include "base/text.hpp"
#include "compare/input/documents.hpp"
#include "events/generic_events.hpp"
#include "sources/core/usage_events.hpp"
#include "sources/dram/dram_rows.hpp"
#include "sources/links/path_plan.hpp"
#include "sources/nvlink/link_rows.hpp"

namespace bytelane::compare {
namespace {

// "faults" is "page-faults", and perf adds ":u" where we only set the mode.
std::string plain_event_name(const std::string& name, const std::set<std::string>& all_names) {
  const std::size_t colon = std::min(name.find(':'), name.size());
  const auto generic = find_generic_event(name.substr(0, colon));
  const bool drops_mode = name.substr(colon) == ":u" && !all_names.contains(name.substr(0, colon));
  return (generic ? generic->name : name.substr(0, colon)) + (drops_mode ? "" : name.substr(colon));
}

// A command's peak includes our own forked copy, whose size is steady within one run of stat, but
// differs by about twice this in the next.
constexpr double launcher_drift_bytes = 250e3;

void add_events(const Document& rows, const std::string& region, Result& result) {
  std::set<std::string> names;
  for (const Document& row : rows) names.insert(text_in(row, "name"));
  for (const Document& row : rows) {
    const std::string group = text_in(row, "group");
    const std::string name = row.at("name");
    Quantity event = quantity_in(row, "value",
                                 group.empty() ? region + text_in(row, "where") : "cgroup " + group,
                                 name, text_in(row, "unit"));
    event.key = key_of(event.place, plain_event_name(name, names));
    event.growth = event.basis.scope == "command" ? Growth::commands_own : Growth::with_time;
    if (name == duration_event) event.growth = Growth::run_length;
    if (name == peak_memory_event || name == huge_share_event) event.growth = Growth::none;
    if (name == peak_memory_event) event.batch_error = launcher_drift_bytes;
    event.is_higher_better = name == huge_share_event;
    result.quantities.push_back(std::move(event));
  }
}

void add_metrics(const Document& rows, Result& result) {
  for (const Document& row : rows) {
    Quantity metric = quantity_in(row, "value", "", row.at("name"), text_in(row, "unit"));
    metric.key = key_of("metric", metric.name);
    metric.is_higher_better =
        metric.name == "ipc" || metric.name == "retiring" || metric.unit.ends_with("B/s");
    result.quantities.push_back(std::move(metric));
  }
}

struct TrafficRow {
  const Document* row;
  std::string place;
  std::string parent;
  std::string fault;  // why its numbers are not to be believed
};

bool has_amount(const Document& row, const std::string& key) {
  return number_in(row, key) || number_in(row, key + "_per_second");
}

void add_amount(const TrafficRow& traffic, const std::string& key, const std::string& unit,
                Result& result) {
  for (const bool is_rate : {true, false}) {
    const std::string name = is_rate ? key + "_per_second" : key;
    Quantity amount =
        quantity_in(*traffic.row, name, traffic.place, name, is_rate ? unit + "/s" : unit);
    amount.parent = traffic.parent;
    amount.growth = is_rate ? Growth::none : Growth::with_time_twin;
    amount.is_higher_better = is_rate && unit == "bytes";
    if (!traffic.fault.empty()) {
      amount.missing = traffic.fault;
      amount.has_gap = amount.has_gap || !amount.runs.empty();
      amount.runs.clear();
    }
    result.quantities.push_back(std::move(amount));
  }
}

std::optional<std::string> label_in(const Document& row, std::string_view key) {
  return field(row, key).is_null() ? std::nullopt : std::optional(text_in(row, key));
}

std::string parent_of(DramPlace place) {
  if (place.is_machine() || place.group) return {};
  if (place.bank) {
    place.bank.reset();
  } else if (place.rank) {
    place.rank.reset();
  } else if (place.channel) {
    place.channel.reset();
  } else {
    place.socket.reset();
  }
  return describe(place);
}

void add_dram(const Document& row, Result& result) {
  const DramPlace place{whole_in(row, "socket"), label_in(row, "channel"), whole_in(row, "rank"),
                        whole_in(row, "bank"), label_in(row, "group")};
  const bool in_bytes = !row.contains("transactions");
  const std::string total = in_bytes ? "bytes" : "transactions";
  TrafficRow traffic{&row, describe(place), parent_of(place)};
  if (text_in(row, "status") == "UNKNOWN" && has_amount(row, total) && !flag_in(row, "partial") &&
      text_in(row, "method") != "estimated") {
    traffic.fault = "it includes a rate above the peak";
  }
  for (const std::string& key : {total, "read_" + total, "write_" + total}) {
    if (key == total || has_amount(row, key))
      add_amount(traffic, key, in_bytes ? "bytes" : "count", result);
  }
}

void add_link_traffic(TrafficRow traffic, Result& result) {
  const Document& row = *traffic.row;
  if (text_in(row, "status") == "DOWN" && !has_amount(row, "tx_bytes"))
    traffic.fault = "it is down";
  std::vector<std::string> keys{"tx_bytes", "rx_bytes"};
  if (!has_amount(row, "tx_bytes") && has_amount(row, "two_way_bytes")) keys = {"two_way_bytes"};
  if (!has_amount(row, "tx_bytes") && has_amount(row, "tx_wire_bytes"))
    keys = {"tx_wire_bytes", "rx_wire_bytes"};
  for (const std::string& key : keys) add_amount(traffic, key, "bytes", result);
}

// Errors are counted apart from traffic, whose gaps and method are not theirs.
void add_link_errors(const TrafficRow& traffic, Result& result) {
  if (const auto errors = number_in(*traffic.row, "errors")) {
    result.quantities.push_back({.place = traffic.place,
                                 .name = "errors",
                                 .unit = "count",
                                 .key = key_of(traffic.place, "errors"),
                                 .parent = traffic.parent,
                                 .basis = Basis{"counted"},
                                 .growth = Growth::with_time,
                                 .runs = {*errors}});
  }
}

void add_nvlink(const Document& row, Result& result) {
  const int gpu = whole_in(row, "gpu").value_or(0);
  const auto link = whole_in(row, "link");
  const TrafficRow traffic{&row,
                           describe_links(gpu, link ? std::vector{*link} : std::vector<int>{}),
                           link ? describe_links(gpu, {}) : "all GPUs"};
  add_link_traffic(traffic, result);
  add_link_errors(traffic, result);
}

// A row's peers are the other links of its socket, or the same path of the other GPUs or sockets.
void add_path(const Document& row, Result& result) {
  const auto known_kind = path_kind_named(text_in(row, "link_kind"));
  if (!known_kind) return;
  const PathKind kind = *known_kind;
  const auto socket = whole_in(row, "socket");
  std::string parent;
  if (whole_in(row, "gpu")) parent = fmt::format("{} of all GPUs", title_of(kind));
  if (socket && kind == PathKind::socket) parent = all_sockets_name;
  if (socket && whole_in(row, "link")) parent = socket_total_name(kind, *socket);
  const TrafficRow traffic{&row, text_in(row, "name"), parent};
  const std::string source = text_in(row, "source");
  if (!source.empty() && source != "sysfs") add_link_traffic(traffic, result);
  add_link_errors(traffic, result);
  // A PCIe link that is downgraded shows here, however little it carries.
  if (const auto limit = number_in(row, "limit_bytes_per_second");
      limit && kind == PathKind::pcie) {
    result.quantities.push_back({.place = traffic.place,
                                 .name = "limit_bytes_per_second",
                                 .unit = "bytes/s",
                                 .key = key_of(traffic.place, "limit_bytes_per_second"),
                                 .basis = Basis{"counted"},
                                 .is_higher_better = true,
                                 .is_exact = true,
                                 .runs = {std::round(*limit)}});
  }
}

void add_source(const Source& source, const Document& rows, Result& result) {
  const std::string_view name = source.name;
  if (name == "events") add_events(rows, "", result);
  if (name == "metrics") add_metrics(rows, result);
  for (const Document& row : rows) {
    if (name == "dram") add_dram(row, result);
    if (name == "nvlink") add_nvlink(row, result);
    if (name == "links") add_path(row, result);
    if (source.json != nullptr) continue;
    const std::string total = text_in(rows.front(), "name");
    const std::string place = text_in(row, "name");
    for (const Metric& metric : source.metrics) {
      add_amount({&row, place, place == total ? "" : total}, std::string(metric.name),
                 std::string(metric.unit), result);
    }
  }
}

void add_times(const Document& summary, Result& result) {
  const auto time = [&](const char* name, Growth growth) {
    Quantity seconds = quantity_in(summary, name, "", name, "seconds");
    seconds.basis.method = "timed";
    seconds.growth = growth;
    return seconds;
  };
  const Quantity elapsed = time("seconds", Growth::run_length);
  if (!elapsed.runs.empty() && std::ranges::min(elapsed.runs) >= 1e-9) {
    result.seconds = elapsed.runs;
    result.quantities.insert(result.quantities.begin(), elapsed);
  }
  // The kernel accounts for a command's CPU time even where it allows no perf events.
  const Quantity cpu = time("cpu_seconds", Growth::commands_own);
  const bool has_clock = std::ranges::any_of(result.quantities, [](const Quantity& one) {
    return one.key == key_of("", "task-clock") && !one.runs.empty();
  });
  if (!has_clock && !cpu.runs.empty()) result.quantities.push_back(cpu);
}

// Without a machine it is from another tool, or from a bytelane that did not save the CPU time.
void judge_length(const Document& summary, Result& result) {
  const bool is_known = number_in(summary, "cpu_seconds") || summary.contains("model");
  result.is_guessed =
      !is_known && field(summary, "machine").is_null() &&
      !has_finding(result, "work_outlived_count") &&
      std::ranges::count(result.quantities, Growth::commands_own, &Quantity::growth) > 0;
  result.is_whole_command = is_known || result.is_guessed;
}

}  // namespace

void read_summary(const Document& summary, Result& result) {
  result.runs = std::clamp(whole_in(summary, "runs").value_or(1), 1, 1'000'000);
  for (const Source* source : sources())
    add_source(*source, rows_in(summary, source->name), result);
  for (Quantity& quantity : result.quantities) {
    if (quantity.is_exact) quantity.basis.model = text_in(summary, "model");
  }
  judge_length(summary, result);
  const double idle_seconds = std::min(0.01, 0.1 * number_in(summary, "seconds").value_or(0));
  result.is_idle_command = number_in(summary, "cpu_seconds").value_or(idle_seconds) < idle_seconds;
  add_times(summary, result);
}

void read_regions(const Document& report, Result& result) {
  result.is_whole_command = true;
  for (const Document& region : rows_in(report, "regions")) {
    add_events(rows_in(region, "events"), region.at("path"), result);
    for (const auto& [name, unit] :
         {std::pair{"seconds", "seconds"}, {"bytes_per_second", "bytes/s"}}) {
      if (!number_in(region, name)) continue;
      result.quantities.push_back(quantity_in(region, name, region.at("path"), name, unit));
      result.quantities.back().is_higher_better = std::string_view(unit) == "bytes/s";
    }
  }
}

}  // namespace bytelane::compare
