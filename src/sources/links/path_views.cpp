#include "sources/links/path_views.hpp"

namespace bytelane {
namespace {

void add_path_traffic(Json& row, const std::string& prefix, const PathTraffic& traffic,
                      bool with_quantiles) {
  add_traffic(row, prefix,
              {traffic.bytes.value, traffic.bytes.per_second, traffic.utilization,
               traffic.p95_bytes_per_second, traffic.peak_bytes_per_second},
              with_quantiles);
}

auto error_kinds(const PcieErrors& errors) {
  return std::array{std::pair{"replay", errors.replays}, std::pair{"corrected", errors.corrected},
                    std::pair{"uncorrected", errors.uncorrected}};
}

void add_pcie_link(Json& row, const PcieLinkRow& link) {
  const PcieState state = link.state.value_or(PcieState{});
  row["address"] = link.address;
  for (const auto& [prefix, speed] :
       {std::pair{"", state.now}, {"best_", state.best}, {"own_", state.own}}) {
    row[fmt::format("{}generation", prefix)] = speed.is_known() ? Json(speed.generation) : Json();
    row[fmt::format("{}lanes", prefix)] = speed.is_known() ? Json(speed.lanes) : Json();
  }
  row["errors"] = whole_or_null(link.errors.sum());
  for (const auto& [kind, rise] : error_kinds(link.errors)) {
    if (rise > 0) row["errors_by_kind"][kind] = whole_or_null(rise);
  }
}

Json path_json(const PathRow& path, const Frame& frame) {
  const PathPlace& place = path.place;
  Json row{{"link_kind", name_of(place.kind)}, {"name", place.name},
           {"socket", or_null(place.socket)},  {"gpu", or_null(place.gpu)},
           {"link", or_null(place.link)},      {"status", name_of(path.status)}};
  add_path_traffic(row, "tx", path.tx, frame.is_summary);
  add_path_traffic(row, "rx", path.rx, frame.is_summary);
  add_path_traffic(row, "tx_wire", path.tx_wire, false);
  add_path_traffic(row, "rx_wire", path.rx_wire, false);
  if (place.kind == PathKind::gpu_memory)
    add_path_traffic(row, "two_way", path.two_way, frame.is_summary);
  row["limit_bytes_per_second"] = or_null(path.limit_bytes_per_second);
  // Whether the driver's speed is that of one direction is not documented.
  if (place.kind == PathKind::c2c && path.limit_bytes_per_second) row["limit_inferred"] = true;
  if (place.is_total) row["is_total"] = true;
  if (!place.devices.empty()) row["devices"] = place.devices;
  row["errors"] = nullptr;
  if (path.pcie_link) add_pcie_link(row, frame.of<PcieLinkRows>()[*path.pcie_link]);
  row["source"] = text_or_null(place.source);
  row["wire_method"] = path.tx_wire.bytes.value ? Json("counted") : Json();
  if (path.wire_is_estimated && path.wire_utilization()) row["wire_method"] = "estimated";
  add_provenance(row, path.overall, scope_of(place));
  return row;
}

void export_pcie_link(PrometheusPage& page, const PcieLinkRow& link) {
  const std::string labels =
      series_label("link", link.name) + "," + series_label("address", link.address);
  if (link.state) {
    page.gauge("pcie_generation", labels, link.state->now.generation);
    page.gauge("pcie_lanes", labels, link.state->now.lanes);
    if (link.state->best.is_known())
      page.gauge("pcie_downgraded", labels, link.is_downgraded ? 1 : 0);
  }
  if (link.is_down) {
    page.gauge("pcie_lanes", labels, 0);
    page.gauge("pcie_downgraded", labels, 1);
  }
  for (const auto& [kind, rise] : error_kinds(link.errors))
    page.counter("pcie_errors_total", labels + "," + series_label("kind", kind), rise);
}

void export_path(PrometheusPage& page, const PathRow& row) {
  const PathPlace& place = row.place;
  std::string labels =
      fmt::format("{},{},{}", series_label("kind", name_of(place.kind)),
                  series_label("link", place.name), series_label("source", place.source));
  if (place.socket) labels += "," + series_label("socket", std::to_string(*place.socket));
  if (place.gpu) labels += "," + series_label("gpu", std::to_string(*place.gpu));
  const char* method = row.overall.method == Method::estimated ? "estimated" : "counted";
  for (const auto& [direction, traffic] :
       {std::pair{"tx", &row.tx}, {"rx", &row.rx}, {"both", &row.two_way}}) {
    if (const auto bytes = traffic->bytes.whole()) {
      page.counter("link_bytes_total",
                   fmt::format(R"({},direction="{}",method="{}")", labels, direction, method),
                   bytes);
    }
  }
  const auto load = row.load();
  if (!load) return;
  page.gauge("link_limit_bytes_per_second", labels, row.limit_bytes_per_second);
  page.gauge("link_utilization", labels, load);
  page.gauge("link_saturated", labels, row.status == Status::high ? 1 : 0);
}

}  // namespace

Scope scope_of(const PathPlace& place) {
  if (place.gpu) return Scope::gpu;
  return place.socket ? Scope::socket : Scope::machine;
}

Json path_rows_json(const Frame& frame) {
  Json rows;
  for (const PathRow& row : frame.of<PathRows>()) rows.push_back(path_json(row, frame));
  return rows;
}

void export_paths(PrometheusPage& page, const Plan& /*plan*/, const Frame& frame) {
  const auto& rows = frame.of<PathRows>();
  for (const PathRow& row : rows) {
    if (!row.place.is_total && row.overall.value) export_path(page, row);
  }
  for (const PcieLinkRow& link : frame.of<PcieLinkRows>()) export_pcie_link(page, link);
  const auto has_value = [](const PathRow& row) {
    return row.overall.value || row.is_between_samples;
  };
  if (!rows.empty()) page.source_is_up("links", std::ranges::any_of(rows, has_value));
}

void add_path_gauges(const Frame& frame, Gauges& gauges) {
  const PathPlace* total = nullptr;
  for (const PathRow& row : frame.of<PathRows>()) {
    if (row.is_absent || row.is_state_only()) continue;
    const PathPlace& place = row.place;
    if (place.is_total) total = &place;
    const bool has_headers = row.wire_utilization() > row.utilization();
    const GaugeValue value{
        .value = row.overall.partial ? std::nullopt : row.bytes_per_second(),
        .limit = row.is_impossible ? std::nullopt : row.limit_bytes_per_second,
        .status = row.status,
        .is_estimate = row.overall.method == Method::estimated,
        .share_with_headers = has_headers ? row.wire_utilization() : std::nullopt,
        .are_headers_estimated = row.wire_is_estimated,
        .is_between_samples = row.is_between_samples};
    gauges.add(value, [&] {
      return Gauge{
          place.link ? GaugeKind::part : GaugeKind::total,
          place.name,
          "bytes/s",
          "",
          title_of(place.kind),
          !place.is_total,
          GaugePlace{.total = total != nullptr && total->includes(place) ? total->name : "",
                     .socket = place.socket,
                     .gpu = place.gpu}};
    });
  }
}

}  // namespace bytelane
