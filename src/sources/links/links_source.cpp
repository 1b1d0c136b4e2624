#include "sources/links/path_judge.hpp"
#include "sources/links/path_planner.hpp"
#include "sources/links/path_views.hpp"
#include "store/archive.hpp"

namespace bytelane {

template <>
inline constexpr std::string_view archived_names<PathKind> = "socket pcie cxl gpu-memory c2c";

// clang-format off
template <> void fields(Archive& f, PcieLinkPlan& v) {
  f("name", v.name); f("address", v.address); f("devices", v.devices); f("gpu", v.gpu);
  f("saves_power", v.saves_power); f.counters("state", v.state); f.counters("busy", v.busy);
  f.counters("replays", v.replays); f.counters("corrected", v.corrected);
  f.counters("uncorrected", v.uncorrected); f.counters("traffic", v.traffic);
}
template <> void fields(Archive& f, PathPlan& v) {
  f("kind", v.place.kind); f("name", v.place.name); f("socket", v.place.socket);
  f("gpu", v.place.gpu); f("link", v.place.link); f("devices", v.place.devices);
  f("source", v.place.source); f("is_total", v.place.is_total); f.counters("tx", v.tx);
  f.counters("rx", v.rx); f.counters("two_way", v.two_way); f.counters("tx_wire", v.tx_wire);
  f.counters("rx_wire", v.rx_wire); f.counters("clock", v.clock); f.counters("trouble", v.trouble);
  f("least_limit_bytes_per_second", v.least_limit_bytes_per_second);
  f("limit_bytes_per_second", v.limit_bytes_per_second); f("pcie_link", v.pcie_link);
  f("is_estimate", v.is_estimate); f("is_payload_of_pcie", v.is_payload_of_pcie);
  f("unavailable", v.unavailable); f("is_gpu_lost", v.is_gpu_lost); f("is_absent", v.is_absent);
}
// clang-format on

namespace {

constexpr auto path_metrics =
    std::to_array<Metric>({{"tx_bytes", "bytes", "Sent by the socket or the device."},
                           {"rx_bytes", "bytes", "Received by it."},
                           {"two_way_bytes", "bytes", "Read from and written to a GPU's memory."}});
constexpr auto path_series = std::to_array<ExportedSeries>({
    {"link_bytes_total", "Bytes on a link between sockets, PCIe, CXL, C2C or a GPU's memory."},
    {"link_limit_bytes_per_second", "Its limit in one direction; for memory, in both together."},
    {"link_utilization",
     "The busier direction's share of that, with headers where they are known."},
    {"link_saturated", "1 if the link was above the threshold in the last interval."},
    {"pcie_generation", "The generation at which a PCIe link runs."},
    {"pcie_lanes", "Its width."},
    {"pcie_downgraded", "1 if it runs narrower or slower than both of its ends allow."},
    {"pcie_errors_total", "The rise of its replays, and of AER's errors at both ends."},
});

std::vector<MissingRow> missing_paths(const Plan& plan) {
  std::vector<MissingRow> missing;
  // What is there and cannot be measured matters more than what is not there.
  for (const bool is_absent : {false, true}) {
    for (const PathPlan& row : paths_of(plan).rows) {
      if (row.unavailable && row.is_absent == is_absent)
        missing.push_back({row.place.name, *row.unavailable});
    }
  }
  return missing;
}

std::vector<Row> general_path_rows(const Frame& frame) {
  std::vector<Row> rows;
  for (const PathRow& path : frame.of<PathRows>()) {
    const PathPlace& place = path.place;
    Row row{{place.name, {{"link_kind", name_of(place.kind)}}},
            scope_of(place),
            path.status,
            {path.tx.bytes, path.rx.bytes, path.two_way.bytes},
            path.limit_bytes_per_second};
    for (const auto& [key, number] :
         {std::pair{"socket", place.socket}, {"gpu", place.gpu}, {"link", place.link}}) {
      if (number) row.place.labels.push_back({key, std::to_string(*number)});
    }
    for (Reading& reading : row.readings) {
      if (!reading.value && !reading.missing)
        reading.missing = path.overall.missing.value_or(Reason{"the source has no such figure"});
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

void archive_paths(Archive& archive, Plan& plan) {
  auto& [rows, pcie_links] = paths_of(plan);
  archive("links", rows);
  archive("pcie_links", pcie_links);
  for (const PathPlan& row : rows) {
    if (row.pcie_link) Archive::check({*row.pcie_link}, pcie_links.size());
  }
}

}  // namespace

extern constinit const Source links_source{.name = "links",
                                           .title = "Other links",
                                           .metrics = path_metrics,
                                           .plan = plan_paths,
                                           .missing_rows = missing_paths,
                                           .judge = path_judge,
                                           .rows = general_path_rows,
                                           .archive = archive_paths,
                                           .json = path_rows_json,
                                           .table = path_table,
                                           .series = path_series,
                                           .export_to = export_paths,
                                           .gauges = add_path_gauges,

                                           .has_paths = true,
                                           .rows_add_up = false};

}  // namespace bytelane
