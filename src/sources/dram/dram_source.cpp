#include <array>
#include "sources/dram/dimms/machine_memory.hpp"
#include "sources/dram/dram_judge.hpp"
#include "sources/dram/dram_plan.hpp"
#include "sources/dram/dram_views.hpp"
#include "sources/dram/saved_limits.hpp"
#include "store/archive.hpp"

namespace bytelane {

// clang-format off
template <> void fields(Archive& f, DramRowPlan& v) {
  f("socket", v.place.socket); f("channel", v.place.channel); f("rank", v.place.rank);
  f("bank", v.place.bank); f("group", v.place.group); f.counters("reads", v.reads);
  f.counters("writes", v.writes); f.counters("unsplit", v.unsplit); f.counters("less", v.less);
  f.counters("columns", v.columns); f.counters("activates", v.activates);
  f.counters("miss_precharges", v.miss_precharges); f.counters("queue_inserts", v.queue_inserts);
  f.counters("queue_occupancy", v.queue_occupancy); f.counters("queue_clocks", v.queue_clocks);
  f.counters("transfers", v.transfers); f("partial", v.partial); f("unavailable", v.unavailable);
  f("baseline_bytes_per_second", v.baseline_bytes_per_second);
}
template <> void fields(Archive& f, DramSourceFacts& v) {
  f("name", v.name); f("in_bytes", v.in_bytes); f("is_estimate", v.is_estimate);
  f("has_dimm_channels", v.has_dimm_channels);
}
template <> void fields(Archive& f, SocketChannels& v) { f("populated", v.populated); f("has_dimm", v.has_dimm); }
template <> void fields(Archive& f, DramLimits& v) {
  f("stated_peak", v.stated_peak); f("channel_peak", v.channel_peak);
  f("machine_peak", v.machine_peak); f("sockets", v.sockets);
  f("channels_are_inferred", v.channels_are_inferred); f("why_no_peak", v.why_no_peak);
  f("measured", v.measured);
}
// clang-format on

namespace {

constexpr auto dram_metrics = std::to_array<Metric>({{"bytes", "bytes", "Read and written."},
                                                     {"read_bytes", "bytes", "Read from DRAM."},
                                                     {"write_bytes", "bytes", "Written to DRAM."}});
constexpr auto dram_series = std::to_array<ExportedSeries>({
    {"dram_bytes_total",
     "Bytes that a channel moved; the channel is all where the source has none."},
    {"dram_transactions_total", "The same where the size of a transaction is unknown."},
    {"dram_peak_bytes_per_second", "A socket's theoretical peak."},
    {"dram_measured_limit_bytes_per_second", "A socket's share of what bytelane bench measured."},
    {"dram_saturated", "1 if the socket was above the threshold in the last interval."},
});

void plan_dram(Plan& plan, const Machine& machine, const Request& asked) {
  if (!asked.asks_for<DramRequest>()) return;
  DramRequest request = asked.of<DramRequest>();
  const MemoryLayout layout = request.dimms_path ? read_memory_layout(*request.dimms_path, &machine)
                                                 : read_memory_layout(machine);
  request.with_clock = !request.stated_peak && !layout.channel_bytes_per_second;
  dram_of(plan).limits.stated_peak = request.stated_peak;
  add_dram_rows(plan, machine, request);
  if (dram_of(plan).rows.front().traffic().empty()) return;
  add_layout(plan, layout);
  try {
    if (machine.is_live()) dram_of(plan).limits.measured = measured_bus_limit(machine);
  } catch (const Error& error) {  // a damaged file must not cost the run
    plan.findings.push_back(
        {"not_measured", Severity::note, "the saved limit", error.what(), error.fix()});
  }
}

std::vector<MissingRow> missing_dram(const Plan& plan) {
  std::vector<MissingRow> missing;
  for (const DramRowPlan& row : dram_of(plan).rows) {
    if (row.unavailable) missing.push_back({"DRAM", *row.unavailable});
  }
  return missing;
}

void take_dram_baseline(Plan& plan, const std::function<Window()>& count_briefly) {
  DramPlan& dram = dram_of(plan);
  const auto is_refused = [&](std::size_t index) {
    return plan.counters[index].refused.has_value();
  };
  if (dram.rows.empty() || !dram.source.in_bytes ||
      std::ranges::all_of(dram.rows.front().traffic(), is_refused))
    return;
  const DramRows rows = dram_rows(plan, count_briefly());
  for (std::size_t at = 0; at < rows.size(); ++at)
    dram.rows[at].baseline_bytes_per_second = rows[at].total.whole_per_second();
}

Reading in_bytes(const DramRow& dram, Reading reading) {
  // What the total lacks, its directions lack too.
  if (!reading.missing) reading.missing = dram.total.missing;
  if (!reading.value && !reading.missing)
    reading.missing = {"the counters do not tell reads from writes"};
  reading.partial = reading.value && reading.missing;
  if (reading.value && !dram.in_bytes)
    reading = {.missing = Reason{"the bytes of a transaction are unknown"}};
  if (reading.value && dram.has_impossible_part)
    reading = {.missing = Reason{"it includes a rate above the peak"}};
  return reading;
}

std::vector<Row> general_dram_rows(const Frame& frame) {
  std::vector<Row> rows;
  for (const DramRow& dram : frame.of<DramRows>()) {
    const DramPlace& place = dram.place;
    Row row{{describe(place)},
            place.socket ? Scope::socket : Scope::machine,
            dram.status,
            {in_bytes(dram, dram.total), in_bytes(dram, dram.read), in_bytes(dram, dram.write)},
            dram.is_comparable ? dram.limit() : std::nullopt};
    const auto label = [&](const char* key, const auto& value) {
      if (value) row.place.labels.push_back({key, fmt::format("{}", *value)});
    };
    label("socket", place.socket);
    label("channel", place.channel);
    label("rank", place.rank);
    label("bank", place.bank);
    label("group", place.group);
    rows.push_back(std::move(row));
  }
  return rows;
}

void archive_dram(Archive& archive, Plan& plan) {
  auto& [rows, source, limits] = dram_of(plan);
  archive("dram", rows);
  archive("dram_source", source);
  archive("dram_limits", limits);
  if (!rows.empty() && !rows.front().place.is_machine()) throw bad_input("DRAM has no total");
}

}  // namespace

extern constinit const Source dram_source{.name = "dram",
                                          .title = "DRAM",
                                          .metrics = dram_metrics,
                                          .plan = plan_dram,
                                          .missing_rows = missing_dram,
                                          .take_baseline = take_dram_baseline,
                                          .judge = dram_judge,
                                          .rows = general_dram_rows,
                                          .archive = archive_dram,
                                          .json = dram_rows_json,
                                          .table = dram_table,
                                          .verdict = dram_verdict,
                                          .series = dram_series,
                                          .export_to = export_dram,
                                          .gauges = add_dram_gauges,
                                          .is_expected = true,

                                          .has_paths = true};

}  // namespace bytelane
