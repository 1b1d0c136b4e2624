#include "sources/nvlink/link_watch.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

// Under this share of another link's or direction's traffic is "far under" it.
constexpr double far_under = 0.25;
// For untimed or unrated links, which have no utilisation to be busy by.
constexpr double busy_bytes = 1e9;

double amount(const LinkTraffic& traffic) {
  return traffic.bytes_per_second.value_or(traffic.bytes.value_or(0));
}

const Directions<LinkTraffic>& counted_traffic(const LinkRow& row) {
  return row.payload.tx.is_known() ? row.payload : row.wire;
}

double busier_amount(const LinkRow& row) {
  const auto& [tx, rx] = counted_traffic(row);
  return std::max({amount(tx), amount(rx), amount(row.two_way)});
}

std::optional<double> utilization_of(const LinkRow& row) {
  return row.payload_utilization() ? row.payload_utilization() : row.wire_utilization();
}

bool is_busy(const LinkRow& row) {
  const auto utilization = utilization_of(row);
  return utilization ? *utilization >= Thresholds{}.low : busier_amount(row) >= busy_bytes;
}

bool is_readable(const LinkRow& row) { return row.is_measured() && !row.partial; }

}  // namespace

LinkWatch::LinkWatch(const GpuPlan& gpu, const Thresholds& thresholds)
    : gpu_(gpu), thresholds_(thresholds), health_(gpu) {}

void LinkWatch::add(const Span& span, const GpuWindow& window, std::span<const LinkRow> rows,
                    bool is_too_short) {
  health_.add(span, window, rows);
  if (!is_too_short) watch_traffic(span, rows);
}

// The link's traffic over the median of the busy ones beside it.
std::optional<double> LinkWatch::share_of_siblings(std::size_t link, std::span<const LinkRow> links,
                                                   bool to_same_peer) const {
  std::vector<double> busy;
  for (std::size_t other = 0; other < links.size(); ++other) {
    const bool same_peer = gpu_.links[other].peer == gpu_.links[link].peer &&
                           gpu_.links[other].peer_gpu == gpu_.links[link].peer_gpu;
    if (other != link && same_peer == to_same_peer && is_readable(links[other]) &&
        is_busy(links[other])) {
      busy.push_back(busier_amount(links[other]));
    }
  }
  if (busy.empty()) return std::nullopt;
  const double share = busier_amount(links[link]) / median(std::move(busy));
  return share < far_under ? std::optional(share) : std::nullopt;
}

void LinkWatch::watch_traffic(const Span& span, std::span<const LinkRow> rows) {
  const auto judged = gpu_.totals_only ? rows.first(1) : rows.subspan(1);
  double busiest = 0;
  for (const LinkRow& row : judged) busiest = std::max(busiest, busier_amount(row));

  std::map<int, double> saturated;
  std::map<int, double> behind_same_peer;
  std::map<int, double> behind_others;
  std::map<int, double> under_threshold;
  std::map<int, double> sending;
  std::map<int, double> receiving;
  for (std::size_t at = 0; at < judged.size(); ++at) {
    const LinkRow& row = judged[at];
    if (!is_readable(row)) continue;
    const int member = row.link.value_or(whole_gpu);
    if (row.status == Status::high) saturated[member] = row.load().value_or(0);

    const bool may_be_behind = busier_amount(row) < far_under * busiest;
    if (const auto share = may_be_behind ? share_of_siblings(at, judged, true) : std::nullopt) {
      behind_same_peer[member] = *share;
    } else if (const auto other = may_be_behind ? share_of_siblings(at, judged, false) : share) {
      behind_others[member] = *other;
    } else if (const auto used = utilization_of(row); used && *used < thresholds_.low) {
      under_threshold[member] = *used;
    }

    const auto& [tx, rx] = counted_traffic(row);
    if (!is_busy(row) || !tx.is_known()) continue;
    if (amount(rx) < far_under * amount(tx)) sending[member] = amount(rx) / amount(tx);
    if (amount(tx) < far_under * amount(rx)) receiving[member] = amount(tx) / amount(rx);
  }
  saturated_.add(span, saturated);
  behind_same_peer_.add(span, behind_same_peer);
  behind_other_peers_.add(span, behind_others);
  under_threshold_.add(span, under_threshold);
  mostly_sending_.add(span, sending);
  mostly_receiving_.add(span, receiving);
}

std::vector<Finding> LinkWatch::findings(const GpuWindow& run, bool is_timed) const {
  std::vector<Finding> all = health_.findings(run, is_timed);
  const auto report = [&](const EpisodeLog& log, const char* code, Severity severity,
                          const char* advice, const auto& evidence) {
    std::ranges::move(log.findings(is_timed,
                                   [&](const Episode& episode) {
                                     return with_links(
                                         {code, severity, "", evidence(episode), advice},
                                         gpu_.index, episode);
                                   }),
                      std::back_inserter(all));
  };
  const auto with_highest = [](const std::string& pattern) {
    return [pattern](const Episode& episode) {
      return fmt::format(fmt::runtime(pattern), format_percent(episode.highest));
    };
  };
  constexpr auto one_way_advice =
      "normal for a broadcast, a gather or a pipeline stage; an all-reduce moves as much each way";

  report(saturated_, "link_saturated", Severity::warning,
         "the links limited the job in that time: overlap communication with compute, or send less",
         with_highest("saturated, at up to {} of the limit with headers"));
  report(behind_same_peer_, "link_underused", Severity::warning,
         "traffic is normally spread evenly over the links to one peer; check this one's errors "
         "and, with --topology, its speed and peer",
         with_highest("at most {} of the traffic of its GPU's busy links"));
  report(behind_other_peers_, "link_underused", Severity::note,
         "normal if the job does not talk to that peer; see --topology",
         with_highest("at most {} of the traffic of its GPU's links to other peers"));
  report(under_threshold_, "link_underused", Severity::note,
         "if a multi-GPU job ran then, see with NCCL_DEBUG=INFO whether it uses NVLink",
         with_highest("little traffic, with at most {} of the limit in use"));
  report(mostly_sending_, "link_asymmetric", Severity::note, one_way_advice,
         with_highest("RX is at most {} of TX"));
  report(mostly_receiving_, "link_asymmetric", Severity::note, one_way_advice,
         with_highest("TX is at most {} of RX"));
  return all;
}

}  // namespace bytelane
