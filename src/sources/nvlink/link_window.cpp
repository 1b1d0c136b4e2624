#include "sources/nvlink/link_window.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bytelane {
namespace {

constexpr double unknown_rate = std::numeric_limits<double>::quiet_NaN();
// A counter and its time are not read at one instant.
constexpr double overspeed_allowance = 1.05;
constexpr double link_skew_seconds = 0.005;
constexpr double faster_than_any_gpu = 1e14;

// Bytes per second in one direction.
struct Ceilings {
  double nominal = unknown_rate;
  double wire = unknown_rate;
};

Ceilings ceilings_of(const LinkPlan& link, const GpuSample& sample) {
  auto speed = link.wire_bytes_per_second;
  if (!speed && sample.late) speed = sample.late->wire_bytes_per_second;
  if (!speed) return {};
  return {nominal_bytes_per_second(*speed), *speed};
}

class TallyBuilder {
 public:
  TallyBuilder(const Ceilings& ceilings, TimeBase time_base, double seconds)
      : ceilings_(ceilings), time_base_(time_base), interval_seconds_(seconds) {}

  LinkTally between(const LinkSample& before, const LinkSample& after) {
    const double seconds = to_seconds(after.time - before.time);
    tally_.always_down = false;
    tally_.payload = {step(before.payload_bytes.tx, after.payload_bytes.tx, seconds, false),
                      step(before.payload_bytes.rx, after.payload_bytes.rx, seconds, false)};
    if (!after.payload_bytes.tx && !after.payload_bytes.rx) {
      tally_.payload = {steady(after.payload_bytes_per_second.tx, 1),
                        steady(after.payload_bytes_per_second.rx, 1)};
    }
    if (tally_.payload.tx.seconds == 0 && tally_.payload.rx.seconds == 0) {
      tally_.two_way = steady(after.two_way_bytes_per_second, 2);
    }
    const std::string payload_fault = tally_.missing;
    tally_.wire = {step(before.wire_bytes.tx, after.wire_bytes.tx, seconds, true),
                   step(before.wire_bytes.rx, after.wire_bytes.rx, seconds, true)};
    if (is_whole(tally_.payload)) {
      tally_.missing.clear();
    } else if (!payload_fault.empty()) {
      tally_.missing = payload_fault;
      tally_.wire = {};  // whatever broke the one counter is in the other too
    }
    return tally_;
  }

  static bool is_whole(const Directions<Flow>& flows) {
    return flows.tx.seconds > 0 && flows.rx.seconds > 0;
  }

 private:
  Flow invalid(std::string cause) {
    tally_.implausible = true;
    tally_.missing = "invalid: " + std::move(cause);
    return {};
  }

  Flow checked(const Flow& flow, int directions) {
    const double ceiling = std::isnan(ceilings_.wire) ? faster_than_any_gpu : ceilings_.wire;
    const double most_bytes =
        directions * ceiling * overspeed_allowance * (flow.seconds + link_skew_seconds);
    if (time_base_ != TimeBase::amounts_only && flow.bytes > most_bytes) {
      return invalid(fmt::format("{:.1f} GB/s is more than the wire can carry",
                                 flow.bytes / flow.seconds / 1e9));
    }
    return flow;
  }

  Flow step(const std::optional<std::uint64_t>& before, const std::optional<std::uint64_t>& after,
            double seconds, bool on_wire) {
    if (!before || !after || seconds <= 0) return {};
    if (*after < *before) return invalid("the counter went backwards");
    return checked({static_cast<double>(*after - *before), seconds,
                    seconds * (on_wire ? ceilings_.wire : ceilings_.nominal)},
                   1);
  }

  Flow steady(const std::optional<double>& bytes_per_second, int directions) {
    if (!bytes_per_second || interval_seconds_ <= 0) return {};
    return checked({*bytes_per_second * interval_seconds_, interval_seconds_,
                    directions * ceilings_.nominal * interval_seconds_},
                   directions);
  }

  Ceilings ceilings_;
  TimeBase time_base_;
  double interval_seconds_;
  LinkTally tally_;
};

// Anyone may zero the error counters, so a fall is a new start and no fault.
void count_errors(LinkTally& tally, const LinkSample& before, const LinkSample& after) {
  for (std::size_t kind = 0; kind < tally.errors.size(); ++kind) {
    const auto& earlier = before.errors.at(kind);
    const auto& later = after.errors.at(kind);
    if (!earlier || !later) continue;
    tally.errors.at(kind) = static_cast<double>(*later - std::min(*earlier, *later));
  }
}

bool has_traffic_figures(const LinkTally& tally) {
  return TallyBuilder::is_whole(tally.payload) || tally.two_way.seconds > 0 ||
         (TallyBuilder::is_whole(tally.wire) && tally.payload.tx.seconds == 0 &&
          tally.payload.rx.seconds == 0);
}

LinkTally down_tally(bool was_active) {
  return {.ends_down = true, .missing = was_active ? "the link went down during an interval" : ""};
}

// Rates add up, though each link has its own time.
Flow sum_of(const std::vector<const Flow*>& flows) {
  double bytes = 0;
  double rate = 0;
  double limit = 0;
  double longest = 0;
  for (const Flow* flow : flows) {
    if (flow->seconds == 0) continue;
    bytes += flow->bytes;
    rate += flow->bytes / flow->seconds;
    limit += flow->capacity_bytes / flow->seconds;
    longest = std::max(longest, flow->seconds);
  }
  const double seconds = rate > 0 ? bytes / rate : longest;
  return {bytes, seconds, limit * seconds};
}

LinkTally total_of(const GpuPlan& gpu, const std::vector<LinkTally>& links) {
  std::vector<const LinkTally*> up;
  for (const LinkTally& link : links) {
    if (!link.always_down) up.push_back(&link);
  }
  if (up.empty()) {
    return down_tally(
        std::ranges::any_of(links, [](const LinkTally& link) { return !link.missing.empty(); }));
  }
  const auto sum = [&](auto flow_of) {
    std::vector<const Flow*> flows(up.size());
    std::ranges::transform(up, flows.begin(), flow_of);
    return sum_of(flows);
  };
  LinkTally total{.payload = {sum([](const LinkTally* link) { return &link->payload.tx; }),
                              sum([](const LinkTally* link) { return &link->payload.rx; })},
                  .wire = {sum([](const LinkTally* link) { return &link->wire.tx; }),
                           sum([](const LinkTally* link) { return &link->wire.rx; })},
                  .two_way = sum([](const LinkTally* link) { return &link->two_way; }),
                  .always_down = false,
                  .is_sum_of_links = true};
  for (const LinkTally& link : links) {
    if (total.missing.empty()) total.missing = link.missing;
  }
  total.measured_share =
      static_cast<double>(std::ranges::count_if(
          up, [](const LinkTally* link) { return has_traffic_figures(*link); })) /
      static_cast<double>(up.size());
  for (const LinkTally* link : up) {
    if (link->missing.empty() && !TallyBuilder::is_whole(link->wire)) total.wire = {};
  }
  if (total.missing.empty() && !gpu.lists_all_links) total.missing = "some links are not listed";
  return total;
}

Ceilings ceilings_of(const GpuPlan& gpu, const std::vector<LinkTally>& links,
                     const GpuSample& sample) {
  if (!gpu.lists_all_links) return {};
  Ceilings sum{0, 0};
  for (std::size_t link = 0; link < links.size(); ++link) {
    if (links[link].always_down) continue;
    const Ceilings own = ceilings_of(gpu.links[link], sample);
    sum = {sum.nominal + own.nominal, sum.wire + own.wire};
  }
  return sum;
}

std::string why_missing(const GpuPlan& gpu, const GpuSample& before, const GpuSample& after) {
  if (after.late && after.late->source.empty() && !gpu.totals_only) {
    return "the links came up after the start, and NVML does not count their traffic";
  }
  if (gpu.unavailable && !after.late) return gpu.unavailable->cause;
  if (!after.problem.empty()) return after.problem;
  return before.problem.empty() ? "the source gave no value" : before.problem;
}

GpuWindow health_between(const GpuSample& before, const GpuSample& after) {
  return {.lost = after.lost ? after.problem : "",
          .lost_at_start = before.lost ? before.problem : "",
          .ends_lost = after.lost,
          .unread = after.unread.empty() ? before.unread : after.unread,
          .late_source = after.late ? after.late->source : ""};
}

void add(LinkTally& total, const LinkTally& next) {
  // An interval weighs in the mean by the share of the links that were measured in it.
  const auto add_flow = [&](Flow& sum, const Flow& flow) {
    sum.bytes += flow.bytes;
    sum.seconds += flow.seconds * next.measured_share;
    sum.capacity_bytes += flow.capacity_bytes;
  };
  add_flow(total.payload.tx, next.payload.tx);
  add_flow(total.payload.rx, next.payload.rx);
  add_flow(total.wire.tx, next.wire.tx);
  add_flow(total.wire.rx, next.wire.rx);
  add_flow(total.two_way, next.two_way);
  total.ends_down = next.ends_down;
  total.ends_up = next.ends_up;
  for (std::size_t kind = 0; kind < total.errors.size(); ++kind) {
    auto& sum = total.errors.at(kind);
    if (const auto& rise = next.errors.at(kind)) sum = sum.value_or(0) + *rise;
  }
  total.always_down = total.always_down && next.always_down;
  total.is_sum_of_links = total.is_sum_of_links || next.is_sum_of_links;
  total.implausible = total.implausible || next.implausible;
  if (total.missing.empty()) total.missing = next.missing;
}

void add(GpuWindow& total, const GpuWindow& next) {
  add(total.total, next.total);
  total.links.resize(next.links.size());
  for (std::size_t link = 0; link < next.links.size(); ++link) {
    add(total.links[link], next.links[link]);
  }
  if (total.lost.empty()) total.lost = next.lost;
  if (total.unread.empty()) total.unread = next.unread;
  if (!next.late_source.empty()) total.late_source = next.late_source;
  total.ends_lost = next.ends_lost;
}

}  // namespace

GpuWindow gpu_window(const GpuPlan& gpu, TimeBase time_base, const GpuSample& before,
                     const GpuSample& after, double seconds) {
  const auto tally_between = [&](const Ceilings& ceilings, const LinkSample& earlier,
                                 const LinkSample& later, const char* usual_gap) {
    LinkTally tally = later.inactive
                          ? down_tally(!earlier.inactive)
                          : TallyBuilder(ceilings, time_base, seconds).between(earlier, later);
    count_errors(tally, earlier, later);
    tally.starts_down = earlier.inactive;
    if (!later.inactive && tally.missing.empty() && !has_traffic_figures(tally)) {
      tally.missing = usual_gap != nullptr ? usual_gap : why_missing(gpu, before, after);
    }
    return tally;
  };

  GpuWindow window = health_between(before, after);
  window.links.reserve(gpu.links.size());
  for (std::size_t link = 0; link < gpu.links.size(); ++link) {
    // Without a sample, only a port that was never in use is still known to be down.
    const LinkSample absent{.inactive = !gpu.links[link].active && !gpu.links[link].expected};
    const LinkSample& earlier = before.links.empty() ? absent : before.links[link];
    const LinkSample& later = after.links.empty() ? absent : after.links[link];
    const char* gap = gpu.totals_only ? "the source gives only each GPU's total" : nullptr;
    if (earlier.inactive && !after.links.empty()) gap = "the link came up during an interval";
    window.links.push_back(tally_between(ceilings_of(gpu.links[link], after), earlier, later, gap));
    window.links.back().ends_up = after.shows_active(link);
  }
  const LinkSample earlier = before.total.value_or(LinkSample{});
  const LinkSample later = after.total.value_or(LinkSample{});
  if (later.has_totals() || later.has_rates() || gpu.totals_only || gpu.links.empty()) {
    window.total = tally_between(ceilings_of(gpu, window.links, after), earlier, later, nullptr);
  } else {
    window.total = total_of(gpu, window.links);
    count_errors(window.total, earlier, later);
  }
  return window;
}

std::vector<GpuWindow> gpu_windows(const Plan& plan, const Snapshot& before,
                                   const Snapshot& after) {
  std::vector<GpuWindow> windows;
  for (const GpuPlan& gpu : gpus_of(plan)) {
    const std::size_t at = windows.size();
    windows.push_back(gpu_window(gpu, plan.time_base, before.of<GpuSamples>().at(at),
                                 after.of<GpuSamples>().at(at),
                                 to_seconds(after.time - before.time)));
  }
  return windows;
}

void extend(std::vector<GpuWindow>& totals, const std::vector<GpuWindow>& next) {
  totals.resize(next.size());
  for (std::size_t gpu = 0; gpu < next.size(); ++gpu) add(totals[gpu], next[gpu]);
}

}  // namespace bytelane
