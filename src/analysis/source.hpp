#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include "analysis/judge.hpp"
#include "analysis/row.hpp"

namespace bytelane {

class Archive;
class Coder;
class Kernel;
class Machine;
class PrometheusPage;
struct Gauges;
struct Style;
struct TableContext;

// What a run should measure. A part asks for its source, and holds that source's options.
struct Request : Parts {
  Kernel* kernel = nullptr;
  bool wants_every_source = false;  // one that is missing then costs only its rows
  Thresholds thresholds;
  Nanoseconds interval = std::chrono::seconds(1);

  template <typename Part>
  [[nodiscard]] bool asks_for() const {
    return wants_every_source || has<Part>();
  }
};

// Fills snapshots with what is neither a perf event nor in a file.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  [[nodiscard]] virtual bool measures_anything() const = 0;
  virtual void read(Snapshot& snapshot) = 0;
  // For a run without end, after each snapshot: takes in what was not there at the start. True if
  // that has changed the plan.
  [[nodiscard]] virtual bool look_again(Plan& plan) = 0;
};

struct ExportedSeries {
  std::string_view name;  // after "bytelane_"; a counter's ends in "_total"
  std::string_view help;
};

struct MissingRow {
  std::string name;
  Reason reason;
};

// One domain of measurement. The first four members are all that a source of plain counters needs
// (see counted_rows.hpp). Each of the others replaces the general way with the source's own.
struct Source {
  const char* name = nullptr;  // of its JSON array, its CSV kind and its series
  const char* title = nullptr;
  std::span<const Metric> metrics;
  // Adds its counters and its part, if the request asks for it.
  void (*plan)(Plan&, const Machine&, const Request&) = nullptr;

  std::vector<MissingRow> (*missing_rows)(const Plan&) = nullptr;
  // May count for a moment before a command starts.
  void (*take_baseline)(Plan&, const std::function<Window()>& count_briefly) = nullptr;
  std::unique_ptr<Judge> (*judge)(const Plan&) = nullptr;  // null if the plan has none of it
  std::vector<Row> (*rows)(const Frame&) = nullptr;

  void (*archive)(Archive&, Plan&) = nullptr;  // its part of a recording's header
  // Its part of a snapshot. `last` is for the values before, and is kept between calls.
  void (*code)(Coder&, const Plan&, Snapshot&, std::vector<std::uint64_t>& last) = nullptr;

  nlohmann::ordered_json (*json)(const Frame&) = nullptr;  // null to leave the array out
  std::string (*table)(const Frame&, const TableContext&) = nullptr;
  // One sentence on a summary, or none. A headline also says what was not measured.
  std::string (*verdict)(const Frame&, bool is_headline) = nullptr;
  std::span<const ExportedSeries> series;
  void (*export_to)(PrometheusPage&, const Plan&, const Frame&) = nullptr;
  void (*gauges)(const Frame&, Gauges&) = nullptr;
  bool is_expected = false;  // by whoever wants every source: top says so if it is absent
  const char* appendix_title = nullptr;  // on the HTML page
  std::string (*appendix)(const Plan&, const Style&) = nullptr;
  bool has_paths = false;   // that bytes take, and that can be the bottleneck
  bool rows_add_up = true;  // else a figure needs its place, and formulas cannot use it
};

// Those of sources/list.inc, in its order.
[[nodiscard]] std::span<const Source* const> sources();

[[nodiscard]] Plan plan_of(const Machine& machine, const Request& request);
[[nodiscard]] std::unique_ptr<Judge> judge_of(const Source& source, const Plan& plan);
[[nodiscard]] std::vector<Row> rows_of(const Source& source, const Frame& frame);
[[nodiscard]] std::vector<MissingRow> missing_rows(const Source& source, const Plan& plan);
[[nodiscard]] std::optional<Reason> first_unavailable_row(const Plan& plan);
// Of an opened plan: why its first counter or row that is missing is missing.
[[nodiscard]] std::optional<Reason> first_refusal(const Plan& plan);

}  // namespace bytelane
