#include "sources/nvlink/link_views.hpp"

#include <algorithm>
#include "base/text.hpp"

namespace bytelane {
namespace {

Json link_json(const LinkRow& link, bool is_summary) {
  Json row{{"gpu", link.gpu}, {"link", or_null(link.link)}, {"status", name_of(link.status)}};
  add_traffic(row, "tx", link.payload.tx, is_summary);
  add_traffic(row, "rx", link.payload.rx, is_summary);
  add_traffic(row, "tx_wire", link.wire.tx, false);
  add_traffic(row, "rx_wire", link.wire.rx, false);
  if (link.two_way.is_known()) add_traffic(row, "two_way", link.two_way, is_summary);
  row["limit_bytes_per_second"] = or_null(link.limit_bytes_per_second);
  row["errors"] = whole_or_null(link.errors);
  for (std::size_t kind = 0; kind < link_error_names.size(); ++kind) {
    if (const auto& rise = link.errors_by_kind.at(kind); rise > 0) {
      row["errors_by_kind"][lower_case(link_error_names.at(kind))] = whole_or_null(rise);
    }
  }
  row["source"] = text_or_null(link.source);
  row["method"] = link.is_measured() ? Json("counted") : Json();
  row["wire_method"] = link.wire.tx.is_known() ? Json("counted") : Json();
  if (link.wire_is_estimated) row["wire_method"] = "estimated";
  row["scope"] = name_of(Scope::gpu);
  if (link.is_unused) row["unused"] = true;
  if (link.partial) row["partial"] = true;
  if (!link.missing.empty()) row[link.partial ? "partial_reason" : "unavailable"] = link.missing;
  return row;
}

void export_link_state(PrometheusPage& page, const LinkRow& row, const LinkPlan& planned,
                       const std::string& link) {
  if (planned.active) page.once_up.insert(link);
  if (row.status == Status::down) {
    if (planned.expected || page.once_up.contains(link)) page.gauge("nvlink_active", link, 0);
  } else if (row.is_active || row.is_measured()) {
    page.once_up.insert(link);
    page.gauge("nvlink_active", link, 1);
  }
}

void export_link_errors(PrometheusPage& page, const ByLinkError<std::optional<double>>& errors,
                        const std::string& link) {
  page.counter("nvlink_errors_total", link, error_sum(errors));
  for (std::size_t kind = 0; kind < errors.size(); ++kind) {
    if (!errors.at(kind)) continue;
    page.counter("nvlink_errors_by_kind_total",
                 fmt::format(R"({},kind="{}")", link, lower_case(link_error_names.at(kind))),
                 errors.at(kind));
  }
}

void export_link_traffic(PrometheusPage& page, const LinkRow& row, const std::string& link) {
  if (row.partial || !row.is_measured()) return;
  for (const auto& [direction, side] :
       {std::pair{"tx", &Directions<LinkTraffic>::tx}, {"rx", &Directions<LinkTraffic>::rx}}) {
    const std::string labels = link + "," + series_label("direction", direction);
    page.counter("nvlink_bytes_total", labels, (row.payload.*side).bytes);
    page.counter("nvlink_wire_bytes_total", labels, (row.wire.*side).bytes);
  }
  page.gauge("nvlink_limit_bytes_per_second", link, row.limit_bytes_per_second);
  if (row.limit_bytes_per_second)
    page.gauge("nvlink_saturated", link, row.status == Status::high ? 1 : 0);
}

void export_gpu(PrometheusPage& page, const GpuPlan& gpu, std::span<const LinkRow> rows) {
  const std::string index = series_label("gpu", std::to_string(gpu.index));
  page.gauge("gpu_up", index, rows[0].is_measured() ? 1 : 0);
  page.gauge("gpu_lost", index, rows[0].is_lost ? 1 : 0);
  page.gauge("gpu_info",
             fmt::format("{},{},{}", index, series_label("model", gpu.name),
                         series_label("source", rows[0].source)),
             1);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    const LinkRow& row = rows[at];
    const std::string link =
        index + "," + series_label("link", row.link ? std::to_string(*row.link) : "all");
    export_link_errors(page, at == 0 ? errors_beside_links(rows) : row.errors_by_kind, link);
    if (at > 0) export_link_state(page, row, gpu.links[at - 1], link);
    if (gpu.totals_only == (at == 0)) export_link_traffic(page, row, link);
  }
}

Gauge gauge_of(const LinkRow& row, const LinkRows& all, const char* direction) {
  const std::string gpu = describe_links(row.gpu, {});
  if (row.link) {
    return {.kind = GaugeKind::part,
            .name = describe_links(row.gpu, {*row.link}),
            .unit = "bytes/s",
            .name_in_parent = fmt::format("link {}", *row.link),
            .path = "NVLink",
            .place = GaugePlace{.total = gpu, .gpu = row.gpu}};
  }
  // A GPU that has no links leaves no path unmeasured.
  const bool has_links =
      row.is_measured() || row.is_lost || std::ranges::count(all, row.gpu, &LinkRow::gpu) > 1;
  return {.kind = GaugeKind::total,
          .name = gpu + " " + direction,
          .unit = "bytes/s",
          .path = has_links ? "NVLink" : nullptr,
          .place = GaugePlace{.row = gpu, .gpu = row.gpu}};
}

GaugeValue gauge_value(const LinkRow& row, const std::optional<double>& bytes_per_second,
                       const std::optional<double>& wire_share) {
  return {.value = row.partial ? std::nullopt : bytes_per_second,
          .limit = row.limit_bytes_per_second,
          .status = row.is_unused ? Status::empty : row.status,
          .share_with_headers = wire_share,
          .are_headers_estimated = row.wire_is_estimated,
          .is_lost = row.is_lost,
          .is_unused = row.is_unused};
}

}  // namespace

Json link_rows_json(const Frame& frame) {
  Json rows = Json::array();
  for (const LinkRow& row : frame.of<LinkRows>()) rows.push_back(link_json(row, frame.is_summary));
  return rows;
}

void export_links(PrometheusPage& page, const Plan& plan, const Frame& frame) {
  const auto by_gpu = rows_by_gpu(std::span(frame.of<LinkRows>()));
  for (std::size_t gpu = 0; gpu < by_gpu.size(); ++gpu)
    export_gpu(page, gpus_of(plan)[gpu], by_gpu[gpu]);
  page.source_is_up("nvlink", std::ranges::any_of(frame.of<LinkRows>(), &LinkRow::is_measured));
}

void add_link_gauges(const Frame& frame, Gauges& gauges) {
  const auto& rows = frame.of<LinkRows>();
  for (const LinkRow& row : rows) {
    const auto& [tx, rx] = row.payload;
    const bool is_two_way = row.two_way.is_known() && !tx.is_known() && !rx.is_known();
    const auto add = [&](const char* direction, const GaugeValue& value) {
      gauges.add(value, [&] { return gauge_of(row, rows, direction); });
    };
    const auto one_way = [&](const LinkTraffic& payload, const LinkTraffic& wire, bool is_high) {
      GaugeValue value = gauge_value(row, payload.bytes_per_second, wire.utilization);
      if (value.status == Status::high && !is_high) value.status = Status::ok;
      return value;
    };
    if (is_two_way) {
      GaugeValue both = gauge_value(row, row.two_way.bytes_per_second, row.wire_utilization());
      if (both.limit) *both.limit *= 2;
      add("TX+RX", both);
    } else if (row.link) {
      add("", gauge_value(row, std::max(tx.bytes_per_second, rx.bytes_per_second),
                          row.wire_utilization()));
    } else {
      add("TX", one_way(tx, row.wire.tx, row.is_high.tx));
    }
    // Every frame has the same number of gauges, so this one stays, without a value, beside TX+RX.
    if (!row.link) add("RX", one_way(rx, row.wire.rx, row.is_high.rx));
  }
}

}  // namespace bytelane
