#include "analysis/link_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bytelane {
namespace {

// With no speed known, traffic that would be idle even on the slowest NVLink still is.
constexpr double slowest_link_bytes_per_second = 14e9;

LinkTraffic traffic_of(const Flow& flow, TimeBase time_base) {
  if (flow.seconds == 0) return {};
  if (time_base == TimeBase::amounts_only) return {.bytes = flow.bytes};
  LinkTraffic traffic{.bytes_per_second = flow.bytes / flow.seconds};
  if (time_base == TimeBase::timed) traffic.bytes = flow.bytes;
  if (flow.capacity_bytes > 0) traffic.utilization = flow.bytes / flow.capacity_bytes;
  return traffic;
}

std::optional<double> limit_of(const LinkTally& tally) {
  for (const auto& [flow, directions] :
       {std::pair{tally.payload.tx, 1}, {tally.payload.rx, 1}, {tally.two_way, 2}}) {
    if (flow.capacity_bytes > 0) return std::round(flow.capacity_bytes / flow.seconds / directions);
  }
  if (!(tally.wire.tx.capacity_bytes > 0)) return std::nullopt;
  return std::round(nominal_bytes_per_second(tally.wire.tx.capacity_bytes / tally.wire.tx.seconds));
}

std::optional<double> estimated_wire_share(const std::optional<double>& payload_share) {
  if (!payload_share) return std::nullopt;
  return std::min(1.0, *payload_share / payload_share_of_wire);
}

bool is_idle(const LinkTraffic& traffic) {
  if (traffic.utilization) return *traffic.utilization < idle_utilization;
  if (!traffic.bytes_per_second) return traffic.bytes == 0;
  return *traffic.bytes_per_second < idle_utilization * slowest_link_bytes_per_second;
}

Status status_of(const LinkRow& row, const Thresholds& thresholds) {
  if (!row.is_measured()) return Status::unknown;
  if (std::max(row.payload_utilization(), row.wire_utilization()) > thresholds.high) {
    return Status::high;
  }
  if (row.two_way.is_known()) {
    LinkTraffic all_one_way = row.two_way;
    if (all_one_way.utilization) *all_one_way.utilization *= 2;
    return is_idle(all_one_way) ? Status::idle : Status::ok;
  }
  const auto& [tx, rx] =
      row.payload.tx.is_known() || row.payload.rx.is_known() ? row.payload : row.wire;
  if (is_idle(tx) && is_idle(rx)) return Status::idle;
  // With one direction missing, the other may be anything.
  return tx.is_known() && rx.is_known() ? Status::ok : Status::unknown;
}

LinkRow row_of(LinkRow row, const LinkTally& tally, const Plan& plan) {
  const TimeBase time_base = plan.time_base;
  if (tally.counts_errors) row.errors = std::reduce(tally.errors.begin(), tally.errors.end());
  if (tally.always_down) {
    row.status = Status::down;
    row.missing = row.link ? "the link is inactive" : "no link is active";
    return row;
  }
  row.payload = {traffic_of(tally.payload.tx, time_base), traffic_of(tally.payload.rx, time_base)};
  row.wire = {traffic_of(tally.wire.tx, time_base), traffic_of(tally.wire.rx, time_base)};
  row.two_way = traffic_of(tally.two_way, time_base);
  row.limit_bytes_per_second = limit_of(tally);

  row.missing = tally.missing;
  row.partial = row.is_measured() && !row.missing.empty();
  if (!row.wire.tx.utilization && !row.wire.rx.utilization && row.payload_utilization()) {
    row.wire.tx.utilization = estimated_wire_share(row.payload.tx.utilization);
    row.wire.rx.utilization = estimated_wire_share(row.payload.rx.utilization);
    row.wire_is_estimated = true;
  }
  row.status = tally.ends_down ? Status::down : status_of(row, plan.thresholds);
  return row;
}

}  // namespace

bool LinkRow::is_measured() const {
  return payload.tx.is_known() || payload.rx.is_known() || wire.tx.is_known() ||
         wire.rx.is_known() || two_way.is_known();
}

std::optional<double> LinkRow::payload_utilization() const {
  return std::max({payload.tx.utilization, payload.rx.utilization, two_way.utilization});
}

std::optional<double> LinkRow::wire_utilization() const {
  return std::max(
      {wire.tx.utilization, wire.rx.utilization, estimated_wire_share(two_way.utilization)});
}

std::vector<LinkRow> link_rows(const Plan& plan, const std::vector<GpuWindow>& windows) {
  std::vector<LinkRow> rows;
  for (std::size_t at = 0; at < windows.size(); ++at) {
    const GpuPlan& gpu = plan.nvlink.gpus[at];
    rows.push_back(row_of({.gpu = gpu.index, .source = gpu.source}, windows[at].total, plan));
    for (std::size_t link = 0; link < gpu.links.size(); ++link) {
      const LinkTally& tally = windows[at].links[link];
      rows.push_back(row_of({.gpu = gpu.index,
                             .link = gpu.links[link].index,
                             .source = gpu.source,
                             .only_in_total = gpu.totals_only && !tally.always_down},
                            tally, plan));
    }
  }
  return rows;
}

std::string describe_links(int gpu, const std::vector<int>& sorted_links) {
  if (sorted_links.empty()) return fmt::format("GPU {}", gpu);
  return fmt::format("GPU {} link{} {}", gpu, sorted_links.size() == 1 ? "" : "s",
                     format_number_list(sorted_links));
}

}  // namespace bytelane
