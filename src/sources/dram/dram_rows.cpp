#include "sources/dram/dram_rows.hpp"

#include <algorithm>
#include <cmath>

#include "sources/dram/dram_limits.hpp"

namespace bytelane {
namespace {

// What random accesses reach of the peak.
constexpr double scattered_share_of_peak = 0.58;

// A difference of counters that are not read at one instant can fall just short of zero.
Reading not_negative(Reading reading) {
  if (reading.value < 0 && reading.value) reading.value = reading.per_second = 0;
  return reading;
}

// A sum with a term missing is still a lower bound. A difference is not, so it gives no value.
Reading traffic_sum(const Plan& plan, const Window& window,
                    const std::vector<std::size_t>& counters) {
  Reading reading = not_negative(sum_counters(plan, window, counters));
  const bool subtracts = std::ranges::any_of(
      counters, [&](std::size_t index) { return plan.counters[index].scale < 0; });
  if (reading.partial && subtracts) return {.missing = reading.missing};
  if (dram_of(plan).source.is_estimate) reading.method = Method::estimated;
  return reading;
}

Reading rest_of(const Reading& whole, const Reading& parts) {
  if (!whole.per_second || !parts.per_second || whole.partial || parts.partial) {
    return {.missing = whole.missing ? whole.missing : parts.missing};
  }
  if (*parts.per_second > 1.02 * *whole.per_second) {
    return {.missing = Reason{"the groups add up to more than the controllers counted"}};
  }
  Reading rest = whole;
  rest.value = whole.value.value_or(0) - parts.value.value_or(0);
  rest.per_second = std::max(0.0, *whole.per_second - *parts.per_second);
  return not_negative(rest);
}

RowBuffer row_buffer_of(const Plan& plan, const Window& window, const DramRowPlan& planned) {
  const auto whole_rate = [&](std::span<const std::size_t> counters) -> std::optional<double> {
    const Reading reading = sum_counters(plan, window, counters);
    return reading.partial ? std::nullopt : reading.per_second;
  };
  RowBuffer buffer;
  const auto columns = whole_rate(planned.columns);
  const auto activates = whole_rate(planned.activates);
  if (!columns || !activates) {
    buffer.missing = "a counter could not be read";
  } else if (*columns == 0) {
    buffer.missing = "no traffic";
  } else if (*activates > 1.01 * *columns) {
    buffer.missing = "unreliable: more rows were opened than accesses made";
  } else {
    const double opened = std::min(1.0, *activates / *columns);
    buffer.hit_rate = 1 - opened;
    if (const auto misses = whole_rate(planned.miss_precharges); misses && *misses <= *activates) {
      buffer.miss_rate = std::min(opened, *misses / *columns);
      buffer.empty_rate = opened - std::min(opened, *misses / *columns);
    }
  }

  double ticks_per_second = 0;
  for (const std::size_t& clock : planned.queue_clocks) {
    ticks_per_second = std::max(ticks_per_second,
                                whole_rate({&clock, 1}).value_or(0) / plan.counters[clock].scale);
  }
  const auto inserts = whole_rate(planned.queue_inserts);
  const auto occupancy = whole_rate(planned.queue_occupancy);
  if (inserts && occupancy && *inserts > 0 && *occupancy > 0 && ticks_per_second > 0) {
    buffer.queue_seconds = *occupancy / *inserts / ticks_per_second;
  }
  return buffer;
}

DramRow dram_row(const Plan& plan, const Window& window, const DramRowPlan& planned) {
  DramRow row{.place = planned.place,
              .read = traffic_sum(plan, window, planned.reads),
              .write = traffic_sum(plan, window, planned.writes),
              .total = traffic_sum(plan, window, planned.traffic()),
              .in_bytes = dram_of(plan).source.in_bytes || planned.place.group,
              .baseline_bytes_per_second = planned.baseline_bytes_per_second};
  if ((!planned.reads.empty() && !row.read.value) ||
      (!planned.writes.empty() && !row.write.value)) {
    row.total.value = row.total.per_second = std::nullopt;
  }
  if (!planned.less.empty())
    row.total = rest_of(row.total, sum_counters(plan, window, planned.less));
  if (planned.unavailable && !row.total.missing) row.total.missing = planned.unavailable;
  if (planned.partial && row.total.value) row.total.partial = true;
  if (!planned.activates.empty()) row.row_buffer = row_buffer_of(plan, window, planned);
  return row;
}

Status dram_status(const DramRow& row, const Thresholds& thresholds) {
  if (row.status == Status::empty) return row.status;
  if (!row.total.value || row.exceeds_peak) return Status::unknown;
  if (*row.total.value == 0) return row.total.partial ? Status::unknown : Status::idle;
  if (row.limit() && !row.share_of(row.limit())) return Status::unknown;
  if (row.share_of(row.attainable()) > thresholds.high) return Status::high;
  return row.share_of(row.limit()).value_or(1) < 0.01 ? Status::idle : Status::ok;
}

}  // namespace

std::optional<double> DramRow::share_of(const std::optional<double>& rate) const {
  if (!is_comparable || !rate || !total.per_second) return std::nullopt;
  return *total.per_second / *rate;
}

std::optional<double> DramRow::attainable() const {
  const auto usual = measured_limit ? measured_limit : peak;
  if (!usual || !peak || !row_buffer || !row_buffer->hit_rate) return usual;
  return std::min(*usual, *peak * std::lerp(scattered_share_of_peak, 1.0, *row_buffer->hit_rate));
}

std::vector<DramRow> dram_rows(const Plan& plan, const Window& window) {
  std::vector<DramRow> rows;
  rows.reserve(dram_of(plan).rows.size());
  for (const auto& planned : dram_of(plan).rows) rows.push_back(dram_row(plan, window, planned));
  if (!rows.empty() && dram_of(plan).source.in_bytes) add_limits(rows, plan, window);
  for (DramRow& row : rows) row.status = dram_status(row, plan.thresholds);
  return rows;
}

std::string describe(const DramPlace& place) {
  if (place.group) return "group " + *place.group;
  if (!place.socket) return place.channel.value_or("DRAM");
  std::string text = fmt::format("socket {}", *place.socket);
  if (place.channel) text += " " + *place.channel;
  if (place.rank) text += fmt::format(" rank {}", *place.rank);
  if (place.bank) text += fmt::format(" bank {}", *place.bank);
  return text;
}

}  // namespace bytelane
