#include "sources/dram/dram_views.hpp"

#include <array>

namespace bytelane {
namespace {

void add_amounts(Json& row, const DramRow& dram, const std::string& unit, bool is_known) {
  for (const auto& [prefix, reading] :
       {std::pair{"read_", &dram.read}, {"write_", &dram.write}, {"", &dram.total}}) {
    row[prefix + unit] = is_known ? value_in("count", reading->value) : Json();
    row[prefix + unit + "_per_second"] = is_known ? or_null(reading->per_second) : Json();
  }
}

Json dram_json(const DramRow& dram) {
  Json row;
  add_place(row, dram.place);
  row["group"] = or_null(dram.place.group);
  add_amounts(row, dram, "bytes", dram.in_bytes);
  if (!dram.in_bytes) add_amounts(row, dram, "transactions", true);
  row["limit_bytes_per_second"] = or_null(dram.limit());
  static constexpr std::array origins{"flag", "smbios", "clock", "measured"};
  const LimitSource origin = dram.peak ? dram.peak_source : LimitSource::measured;
  row["limit_source"] = dram.limit() ? Json(origins.at(static_cast<std::size_t>(origin))) : Json();
  if (dram.peak && dram.peak_is_inferred) row["limit_inferred"] = true;
  row["utilization"] = or_null(dram.share_of(dram.limit()));
  row["measured_utilization"] = or_null(dram.share_of(dram.measured_limit));
  row["status"] = name_of(dram.status);
  if (dram.baseline_bytes_per_second)
    row["baseline_bytes_per_second"] = *dram.baseline_bytes_per_second;
  if (const auto& buffer = dram.row_buffer) {
    row["row_hit_rate"] = or_null(buffer->hit_rate);
    row["row_empty_rate"] = or_null(buffer->empty_rate);
    row["row_miss_rate"] = or_null(buffer->miss_rate);
    row["read_queue_seconds"] = or_null(buffer->queue_seconds);
    if (!buffer->missing.empty()) row["rows_unavailable"] = buffer->missing;
  }
  add_provenance(row, dram.total, dram.place.socket ? Scope::socket : Scope::machine);
  if (!dram.in_bytes && dram.total.value)
    row["unavailable"] = "the bytes of a transaction are unknown";
  return row;
}

void export_dram_limits(PrometheusPage& page, const DramRow& row, const std::string& socket) {
  page.gauge("dram_peak_bytes_per_second", socket, row.peak);
  page.gauge("dram_measured_limit_bytes_per_second", socket, row.measured_limit);
  if (row.share_of(row.limit()))
    page.gauge("dram_saturated", socket, row.status == Status::high ? 1 : 0);
}

GaugeValue dram_gauge(const DramRow& row) {
  const bool is_estimate = row.total.method == Method::estimated;
  const bool is_whole = !row.total.partial || row.is_comparable || is_estimate;
  if (!is_whole || row.has_impossible_part) return {.status = Status::unknown};
  return {row.total.per_second, row.is_comparable ? row.limit() : std::nullopt, row.status,
          is_estimate};
}

}  // namespace

void add_place(Json& row, const DramPlace& place) {
  row["socket"] = or_null(place.socket);
  row["channel"] = or_null(place.channel);
  row["rank"] = or_null(place.rank);
  row["bank"] = or_null(place.bank);
}

Json dram_rows_json(const Frame& frame) {
  Json rows = Json::array();
  for (const DramRow& row : frame.of<DramRows>()) rows.push_back(dram_json(row));
  return rows;
}

void export_dram(PrometheusPage& page, const Plan& plan, const Frame& frame) {
  bool is_up = false;
  const bool has_one_row = frame.of<DramRows>().size() == 1;
  for (const DramRow& row : frame.of<DramRows>()) {
    const std::string socket =
        series_label("socket", row.place.socket ? std::to_string(*row.place.socket) : "all");
    // A part of the traffic must not be divided by the whole limit.
    if ((row.place.is_socket() || has_one_row) && row.is_comparable) {
      export_dram_limits(page, row, socket);
    }
    if ((!row.place.is_channel() && !has_one_row) || row.exceeds_peak) continue;
    const auto add = [&](const char* direction, const Reading& reading) {
      if (!reading.whole()) return;
      is_up = true;
      page.counter(
          row.in_bytes ? "dram_bytes_total" : "dram_transactions_total",
          fmt::format(
              "{},{},{},{}", socket, series_label("channel", row.place.channel.value_or("all")),
              series_label("direction", direction),
              series_label("method", dram_of(plan).source.is_estimate ? "estimated" : "counted")),
          reading.value);
    };
    add("read", row.read);
    add("write", row.write);
    if (!row.read.value && !row.write.value) add("both", row.total);
  }
  page.source_is_up("dram", is_up);
}

void add_dram_gauges(const Frame& frame, Gauges& gauges) {
  for (const DramRow& row : frame.of<DramRows>()) {
    if (row.place.rank) continue;
    gauges.add(dram_gauge(row), [&] {
      return Gauge{row.place.channel ? GaugeKind::part : GaugeKind::total,
                   describe(row.place),
                   row.in_bytes ? "bytes/s" : "transactions/s",
                   row.place.socket ? row.place.channel.value_or("") : "",
                   row.place.group ? nullptr : "DRAM",
                   false,
                   GaugePlace{.total = describe(DramPlace{.socket = row.place.socket}),
                              .socket = row.place.socket}};
    });
  }
}

}  // namespace bytelane
