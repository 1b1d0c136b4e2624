#include "sources/nvlink/link_rows.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {
namespace {

// With no speed known, traffic that would be idle even on the slowest NVLink still is.
constexpr double slowest_link_bytes_per_second = 14e9;

void set_traffic(LinkTraffic& traffic, const Flow& flow, TimeBase time_base) {
  if (flow.seconds == 0) return;
  if (time_base != TimeBase::rates_only) traffic.bytes = flow.bytes;
  if (time_base == TimeBase::amounts_only) return;
  traffic.bytes_per_second = flow.bytes / flow.seconds;
  if (flow.capacity_bytes > 0) traffic.utilization = flow.bytes / flow.capacity_bytes;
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
  if (row.load() > thresholds.high) return Status::high;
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

void fill_in(LinkRow& row, const LinkTally& tally, const Plan& plan) {
  row.errors_by_kind = tally.errors;
  row.errors = error_sum(tally.errors);
  row.is_active = tally.ends_up;
  if (tally.always_down) {
    row.status = Status::down;
    row.missing = "no link is active";
    return;
  }
  set_traffic(row.payload.tx, tally.payload.tx, plan.time_base);
  set_traffic(row.payload.rx, tally.payload.rx, plan.time_base);
  set_traffic(row.wire.tx, tally.wire.tx, plan.time_base);
  set_traffic(row.wire.rx, tally.wire.rx, plan.time_base);
  set_traffic(row.two_way, tally.two_way, plan.time_base);
  row.limit_bytes_per_second = limit_of(tally);

  row.missing = tally.missing;
  row.partial = row.is_measured() && !row.missing.empty();
  if (!row.wire.tx.utilization && !row.wire.rx.utilization && row.payload_utilization()) {
    row.wire.tx.utilization = estimated_wire_share(row.payload.tx.utilization);
    row.wire.rx.utilization = estimated_wire_share(row.payload.rx.utilization);
    row.wire_is_estimated = true;
  }
  row.is_high = {
      std::max(row.payload.tx.utilization, row.wire.tx.utilization) > plan.thresholds.high,
      std::max(row.payload.rx.utilization, row.wire.rx.utilization) > plan.thresholds.high};
  row.status = tally.ends_down ? Status::down : status_of(row, plan.thresholds);
  if (row.is_lost) row.status = Status::unknown;
}

std::optional<double> errors_of_links(std::span<const LinkRow> links, std::size_t kind) {
  std::optional<double> sum;
  for (const LinkRow& link : links) {
    if (const auto& rise = link.errors_by_kind.at(kind)) sum = sum.value_or(0) + *rise;
  }
  return sum;
}

// A source may count some kinds for the GPU, and others for each link.
void add_errors_of_links(LinkRow& total, std::span<const LinkRow> links) {
  if (!total.errors) return;
  for (std::size_t kind = 0; kind < total.errors_by_kind.size(); ++kind) {
    auto& own = total.errors_by_kind.at(kind);
    own = std::max(own, errors_of_links(links, kind));
  }
  total.errors = error_sum(total.errors_by_kind);
}

// A total's mean makes up for the moments in which a link was not measured. It must not make up a
// link that never was.
void leave_out_unmeasured_links(LinkRow& total, std::span<const LinkRow> links) {
  if (!total.partial) return;
  const auto bound = [&](const auto& traffic_in) {
    double sum = 0;
    bool lacks_a_link = false;
    for (const LinkRow& link : links) {
      sum += traffic_in(link).bytes_per_second.value_or(0);
      if (!traffic_in(link).is_known() && link.status != Status::down) lacks_a_link = true;
    }
    auto& rate = traffic_in(total).bytes_per_second;
    if (rate && lacks_a_link) rate = std::min(*rate, sum);
  };
  bound([](auto& row) -> auto& { return row.payload.tx; });
  bound([](auto& row) -> auto& { return row.payload.rx; });
  bound([](auto& row) -> auto& { return row.wire.tx; });
  bound([](auto& row) -> auto& { return row.wire.rx; });
  bound([](auto& row) -> auto& { return row.two_way; });
}

// Without traffic, the limits come from the speeds alone.
void add_limits_of_plan(const GpuPlan& gpu, std::span<LinkRow> rows) {
  double sum = 0;
  for (std::size_t link = 0; link < gpu.links.size(); ++link) {
    const auto& speed = gpu.links[link].wire_bytes_per_second;
    if (!speed || !gpu.links[link].active) continue;
    rows[1 + link].limit_bytes_per_second = nominal_bytes_per_second(*speed);
    sum += nominal_bytes_per_second(*speed);
  }
  if (sum > 0 && gpu.lists_all_links) rows[0].limit_bytes_per_second = sum;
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

std::optional<double> LinkRow::load() const {
  return std::max(payload_utilization(), wire_utilization());
}

std::vector<LinkRow> link_rows(const Plan& plan, const std::vector<GpuWindow>& windows) {
  std::vector<LinkRow> rows;
  if (!windows.empty()) rows.reserve(windows.size() * (1 + windows[0].links.size()));
  for (std::size_t at = 0; at < windows.size(); ++at) {
    const GpuPlan& gpu = gpus_of(plan)[at];
    const GpuWindow& window = windows[at];
    const std::size_t first = rows.size();
    const auto add_row = [&](const LinkTally& tally) -> LinkRow& {
      LinkRow& row = rows.emplace_back();
      row.gpu = gpu.index;
      row.source = gpu.source.empty() ? window.late_source : gpu.source;
      row.is_lost = window.ends_lost;
      row.state_only = gpu.states_only;
      fill_in(row, tally, plan);
      return row;
    };
    add_row(window.total);
    for (std::size_t link = 0; link < gpu.links.size(); ++link) {
      LinkRow& row = add_row(window.links[link]);
      row.link = gpu.links[link].index;
      row.only_in_total = gpu.totals_only && !window.links[link].always_down;
      if (window.links[link].always_down) row.missing = "the link is inactive";
    }
    const auto own = std::span(rows).subspan(first);
    add_errors_of_links(own[0], own.subspan(1));
    if (window.total.is_sum_of_links) leave_out_unmeasured_links(own[0], own.subspan(1));
    if (gpu.states_only) add_limits_of_plan(gpu, own);
  }
  return rows;
}

ByLinkError<std::optional<double>> errors_beside_links(std::span<const LinkRow> rows) {
  auto errors = rows[0].errors_by_kind;
  for (std::size_t kind = 0; kind < errors.size(); ++kind) {
    auto& own = errors.at(kind);
    const auto of_links = errors_of_links(rows.subspan(1), kind);
    if (own && of_links) own = *own > *of_links ? std::optional(*own - *of_links) : std::nullopt;
  }
  return errors;
}

std::optional<double> error_sum(const ByLinkError<std::optional<double>>& errors) {
  std::optional<double> sum;
  for (const auto& rise : errors) {
    if (rise) sum = sum.value_or(0) + *rise;
  }
  return sum;
}

std::string describe_links(int gpu, const std::vector<int>& sorted_links) {
  if (sorted_links.empty()) return fmt::format("GPU {}", gpu);
  return fmt::format("GPU {} link{} {}", gpu, sorted_links.size() == 1 ? "" : "s",
                     format_number_list(sorted_links));
}

}  // namespace bytelane
