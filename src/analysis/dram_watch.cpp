#include "analysis/dram_watch.hpp"

#include <algorithm>

#include "analysis/dram_limits.hpp"
#include "analysis/findings.hpp"
#include "base/numbers.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

constexpr int whole_machine = -1;

double rate_of(const DramRow& row) { return row.total.per_second.value_or(0); }
std::string rate_text(const DramRow& row) { return format_bytes(rate_of(row)) + "/s"; }

// Below this, uneven or scattered traffic costs nothing.
bool is_under_load(const DramRow& row) {
  if (!row.is_comparable) return false;
  const auto share = row.share_of(row.limit());
  return share ? *share >= 0.2 : rate_of(row) >= 10e9;
}

const char* limit_name(const DramRow& row) {
  if (row.attainable() == row.measured_limit) return "the measured limit";
  return row.attainable() == row.peak ? "the peak" : "what its row-hit rate allows";
}

std::optional<Finding> channel_imbalance(const Plan& plan, const std::vector<DramRow>& rows,
                                         std::size_t socket) {
  std::vector<const DramRow*> active;
  std::vector<std::string> silent;
  for (const std::size_t at : channels_of(rows, socket)) {
    if (!rows[at].is_comparable || rows[at].status == Status::empty) continue;
    if (rate_of(rows[at]) > 0) {
      active.push_back(&rows[at]);
    } else {
      silent.push_back(rows[at].place.channel.value_or(""));
    }
  }
  if (active.empty()) return std::nullopt;
  const auto [least, most] =
      std::ranges::minmax(active, {}, [](const DramRow* row) { return rate_of(*row); });
  if (!is_under_load(rows[socket]) && !is_under_load(*most)) return std::nullopt;

  Finding finding{"channel_imbalance", Severity::warning, describe(rows[socket].place)};
  const auto known = plan.dram_limits.sockets.find(rows[socket].place.socket.value_or(0));
  if (known != plan.dram_limits.sockets.end() && std::ssize(active) < known->second.populated) {
    finding.evidence = fmt::format("only {} of its {} populated channels carry traffic; silent: {}",
                                   active.size(), known->second.populated, name_some(silent));
    finding.advice =
        "check that the DIMMs sit in the slots that the board's manual names, and the firmware's "
        "log for one that it turned off";
    return finding;
  }
  if (rate_of(*most) <= 1.5 * rate_of(*least)) return std::nullopt;
  finding.evidence =
      fmt::format("{} carries {} and {} only {}", most->place.channel.value_or(""),
                  rate_text(*most), least->place.channel.value_or(""), rate_text(*least));
  finding.advice =
      "give every channel the same capacity; with sub-NUMA nodes, spread the work over them; else "
      "look for a large power-of-two stride";
  return finding;
}

std::optional<Finding> socket_imbalance(const std::vector<DramRow>& rows) {
  std::vector<const DramRow*> sockets;
  for (const DramRow& row : rows) {
    if (row.place.is_socket() && row.is_comparable) sockets.push_back(&row);
  }
  if (sockets.empty()) return std::nullopt;
  const auto [least, most] =
      std::ranges::minmax(sockets, {}, [](const DramRow* row) { return rate_of(*row); });
  if (!is_under_load(*most) || rate_of(*most) <= 3 * rate_of(*least)) return std::nullopt;
  return Finding{"socket_imbalance",
                 most->share_of(most->attainable()) >= 0.5 ? Severity::warning : Severity::note,
                 describe(most->place),
                 fmt::format("it carries {} and {} only {}", rate_text(*most),
                             describe(least->place), rate_text(*least)),
                 "normal for a job pinned to one socket; else let each thread first touch its own "
                 "data, or try numactl --interleave=all"};
}

std::optional<Finding> poor_row_locality(const DramRow& socket) {
  const auto hit_rate = socket.row_buffer.value_or(RowBuffer{}).hit_rate;
  if (!hit_rate || *hit_rate >= 0.5 || !is_under_load(socket)) return std::nullopt;
  return Finding{"poor_row_locality", Severity::warning, describe(socket.place),
                 fmt::format("only {} of accesses find their row open, at {}",
                             format_percent(*hit_rate), rate_text(socket)),
                 "scattered accesses reach little over half of the peak: sort or batch them, and "
                 "try the pattern in 'bytelane explain dram'"};
}

std::optional<Finding> above_peak(const std::vector<DramRow>& rows) {
  std::vector<std::string> names;
  const DramRow* last = nullptr;
  for (const DramRow& row : rows) {
    if (!row.exceeds_peak) continue;
    names.push_back(describe(row.place));
    last = &row;
  }
  if (last == nullptr) return std::nullopt;
  return Finding{"counter_implausible", Severity::warning, name_some(names),
                 fmt::format("{} is impossible with a peak of {}/s, so no share is given",
                             rate_text(*last), format_bytes(last->peak.value_or(0))),
                 "the counter or the peak is wrong: check the one with 'bytelane selftest' and the "
                 "other with 'bytelane doctor'"};
}

}  // namespace

void DramWatch::add(const Span& span, const std::vector<DramRow>& rows) {
  has_intervals_ = true;
  std::map<int, double> high;
  for (const DramRow& row : rows) {
    if (row.status != Status::high || !(row.place.is_machine() || row.place.is_socket())) continue;
    high[row.place.socket.value_or(whole_machine)] = row.share_of(row.attainable()).value_or(0);
  }
  if (high.size() > 1) high.erase(whole_machine);
  saturated_.add(span, high);
}

std::vector<Finding> DramWatch::findings(const Plan& plan, const std::vector<DramRow>& mean,
                                         double seconds) const {
  if (mean.empty() || !plan.dram_source.in_bytes) return {};
  DramWatch whole_run = *this;
  if (!has_intervals_) whole_run.add({0, seconds}, mean);
  std::vector<Finding> all = whole_run.saturated_.findings(true, [&](const Episode& episode) {
    std::vector<int> sockets = episode.members;
    std::erase(sockets, whole_machine);
    const auto socket = std::ranges::find_if(mean, [&](const DramRow& row) {
      return !sockets.empty() && row.place.socket == sockets.front();
    });
    return Finding{"dram_saturated", Severity::warning,
                   sockets.empty() ? "DRAM" : "socket " + format_number_list(sockets),
                   fmt::format("traffic reached {} of {}", format_percent(episode.highest),
                               limit_name(socket == mean.end() ? mean.front() : *socket)),
                   "more threads will not help: move fewer bytes (blocking, smaller types, "
                   "streaming stores), or add channels"};
  });
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) all.push_back(std::move(*finding));
  };
  add(above_peak(mean));
  for (std::size_t at = 0; at < mean.size(); ++at) {
    if (!mean[at].place.is_socket()) continue;
    if (plan.dram_source.has_dimm_channels) add(channel_imbalance(plan, mean, at));
    add(poor_row_locality(mean[at]));
  }
  add(socket_imbalance(mean));
  return all;
}

}  // namespace bytelane
