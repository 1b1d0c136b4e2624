#include "sources/dram/dram_watch.hpp"

#include <algorithm>
#include <climits>

#include "analysis/findings.hpp"
#include "base/numbers.hpp"
#include "base/units.hpp"
#include "sources/dram/dram_limits.hpp"

namespace bytelane {
namespace {

constexpr int whole_machine = -1;
constexpr int lasting_intervals = 3;
constexpr double busy_channel_bytes_per_second = 0.5e9;
constexpr double lasting_silence_seconds = 0.5;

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

// The channels of a socket, or of the machine where the counts have no sockets.
struct Channels {
  const DramRow* whole = nullptr;
  std::optional<int> populated;  // by the list of DIMMs
  std::vector<const DramRow*> active;
  std::vector<std::string> silent;  // and not known to be empty
  std::vector<std::string> fallen;  // silent, though busy before
  double fallen_from = 0;
};

std::vector<Channels> channels_by_socket(const Plan& plan, const std::vector<DramRow>& rows,
                                         const std::vector<double>& highest_rates) {
  std::vector<Channels> all;
  for (std::size_t whole = 0; whole < rows.size() && dram_of(plan).source.has_dimm_channels;
       ++whole) {
    if (!rows[whole].place.is_socket() && !rows[whole].place.is_machine()) continue;
    Channels channels{&rows[whole]};
    const auto known = dram_of(plan).limits.sockets.find(rows[whole].place.socket.value_or(0));
    if (known != dram_of(plan).limits.sockets.end()) channels.populated = known->second.populated;
    for (const std::size_t at : channels_of(rows, whole)) {
      const DramRow& row = rows[at];
      const double before = at < highest_rates.size() ? highest_rates[at] : 0;
      if (!row.is_comparable) continue;
      if (rate_of(row) > 0) {
        channels.active.push_back(&row);
      } else if (before >= busy_channel_bytes_per_second) {
        channels.fallen.push_back(row.place.channel.value_or(""));
        channels.fallen_from = std::max(channels.fallen_from, before);
      } else if (row.status != Status::empty) {
        channels.silent.push_back(row.place.channel.value_or(""));
      }
    }
    if (!channels.active.empty()) all.push_back(std::move(channels));
  }
  return all;
}

auto least_and_most_busy(const std::vector<const DramRow*>& rows) {
  return std::ranges::minmax(rows, {}, [](const DramRow* row) { return rate_of(*row); });
}

// Addresses are interleaved over the channels, so none is idle while another is busy.
std::optional<Finding> fallen_channels(const Channels& channels) {
  const DramRow& most = *least_and_most_busy(channels.active).max;
  if (channels.fallen.empty() || rate_of(most) < busy_channel_bytes_per_second) return std::nullopt;
  return Finding{"channel_imbalance", Severity::warning, describe(channels.whole->place),
                 fmt::format("{} fell from {}/s to nothing, while {} carries {}",
                             name_some(channels.fallen), format_bytes(channels.fallen_from),
                             most.place.channel.value_or(""), rate_text(most)),
                 "the channel or its counter has failed: look for memory errors in the kernel's "
                 "and the firmware's logs, and run 'bytelane selftest'"};
}

std::optional<Finding> channel_imbalance(const Channels& channels) {
  if (auto finding = fallen_channels(channels)) return finding;
  const auto [least, most] = least_and_most_busy(channels.active);
  if (!is_under_load(*channels.whole) && !is_under_load(*most)) return std::nullopt;

  Finding finding{"channel_imbalance", Severity::warning, describe(channels.whole->place)};
  const int populated = channels.populated.value_or(0);
  if (!channels.silent.empty() && channels.whole->is_comparable &&
      std::ssize(channels.active) < populated) {
    finding.evidence = fmt::format("only {} of its {} populated channels carry traffic; silent: {}",
                                   channels.active.size(), populated, name_some(channels.silent));
    finding.advice =
        "check that the DIMMs sit in the slots that the board's manual names, and look in the "
        "firmware's log for a DIMM that it disabled";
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

// A note, since many counters have no channel behind them, and many channels no DIMM.
std::optional<Finding> silent_channels(const Channels& channels) {
  const auto active = std::ssize(channels.active);
  if (channels.silent.empty() || active >= channels.populated.value_or(INT_MAX))
    return std::nullopt;
  return Finding{"channel_silent", Severity::note, describe(channels.whole->place),
                 fmt::format("{} had no traffic at all, while {} did", name_some(channels.silent),
                             format_quantity(channels.active.size(), "other channel")),
                 channels.populated
                     ? "it has DIMMs on more channels than that; try again under load"
                     : "normal if it has no DIMM, or if the CPU has fewer channels than counters; "
                       "to rule out a failure, pass the output of 'sudo dmidecode' as --dimms"};
}

std::optional<Finding> socket_imbalance(const std::vector<DramRow>& rows) {
  std::vector<const DramRow*> sockets;
  for (const DramRow& row : rows) {
    if (row.place.is_socket() && row.is_comparable) sockets.push_back(&row);
  }
  if (sockets.empty()) return std::nullopt;
  const auto [least, most] = least_and_most_busy(sockets);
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
                 "the counter or the peak is wrong: check the counter with 'bytelane selftest' and "
                 "the peak with 'bytelane doctor'"};
}

std::vector<Finding> faults_in(const std::vector<DramRow>& rows,
                               const std::vector<Channels>& sockets) {
  std::vector<Finding> all;
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) all.push_back(std::move(*finding));
  };
  add(above_peak(rows));
  for (const Channels& channels : sockets) add(channel_imbalance(channels));
  for (const DramRow& row : rows) {
    if (row.place.is_socket()) add(poor_row_locality(row));
  }
  add(socket_imbalance(rows));
  return all;
}

}  // namespace

void DramWatch::add(const Plan& plan, const Span& span, const std::vector<DramRow>& rows) {
  if (!dram_of(plan).source.in_bytes) return;
  has_intervals_ = true;
  const auto sockets = channels_by_socket(plan, rows, highest_rates_);
  Streaks continuing;
  for (Finding& finding : faults_in(rows, sockets)) {
    const bool is_fall = std::ranges::any_of(
        sockets, [&](const Channels& channels) { return fallen_channels(channels) == finding; });
    const std::pair key{finding.code, finding.where};
    const Streak before = open_.contains(key) ? open_.at(key) : Streak{.span = span};
    const Streak& streak = continuing[key] = {
        std::move(finding), {before.span.start_seconds, span.end_seconds}, before.intervals + 1};
    const double seconds = streak.span.end_seconds - streak.span.start_seconds;
    if (streak.intervals >= lasting_intervals || key.first == "counter_implausible" ||
        (is_fall && seconds >= lasting_silence_seconds)) {
      lasting_[key] = streak;
    }
  }
  open_ = std::move(continuing);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].has_impossible_part) rows_above_peak_.insert(at);
  }
  remember_rates(rows);
  add_saturation(span, rows);
}

void DramWatch::remember_rates(const std::vector<DramRow>& rows) {
  highest_rates_.resize(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].is_comparable)
      highest_rates_[at] = std::max(highest_rates_[at], rate_of(rows[at]));
  }
}

void DramWatch::add_saturation(const Span& span, const std::vector<DramRow>& rows) {
  std::map<int, double> high;
  for (const DramRow& row : rows) {
    if (row.status != Status::high || !(row.place.is_machine() || row.place.is_socket())) continue;
    high[row.place.socket.value_or(whole_machine)] = row.share_of(row.attainable()).value_or(0);
  }
  if (high.size() > 1) high.erase(whole_machine);
  saturated_.add(span, high);
  saturated_seconds_.resize(rows.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at].place.is_machine() ? !high.empty() : rows[at].status == Status::high)
      saturated_seconds_[at] += span.end_seconds - span.start_seconds;
  }
}

std::vector<Finding> DramWatch::findings(const Plan& plan, const std::vector<DramRow>& mean,
                                         double seconds) const {
  if (mean.empty() || !dram_of(plan).source.in_bytes) return {};
  DramWatch whole_run = *this;
  if (!has_intervals_) whole_run.add(plan, {0, seconds}, mean);
  std::vector<Finding> all = whole_run.saturated_.findings(true, [&](const Episode& episode) {
    std::vector<int> sockets = episode.members;
    std::erase(sockets, whole_machine);
    const auto socket = std::ranges::find_if(mean, [&](const DramRow& row) {
      return !sockets.empty() && row.place.socket == sockets.front();
    });
    Finding finding{"dram_saturated", Severity::warning,
                    sockets.empty() ? "DRAM" : "socket " + format_number_list(sockets),
                    fmt::format("traffic reached {} of {}", format_percent(episode.highest),
                                limit_name(socket == mean.end() ? mean.front() : *socket)),
                    "more threads will not help: move fewer bytes (blocking, smaller types, "
                    "streaming stores), or add channels"};
    for (const int number : sockets) finding.rows.push_back(describe(DramPlace{.socket = number}));
    if (sockets.empty()) finding.rows = {describe(DramPlace{})};
    return finding;
  });
  for (const auto& entry : lasting_) {
    const auto& [finding, span, intervals] = entry.second;
    all.push_back(with_time(finding, span, true));
  }
  const auto sockets = channels_by_socket(
      plan, mean, seconds >= lasting_silence_seconds ? highest_rates_ : std::vector<double>{});
  for (Finding& finding : faults_in(mean, sockets)) {
    finding.is_of_the_mean = finding.code != "counter_implausible";
    if (!lasting_.contains({finding.code, finding.where})) all.push_back(std::move(finding));
  }
  for (const Channels& channels : sockets) {
    auto note = silent_channels(channels);
    if (!note) continue;
    const bool is_warned_of =
        channels.populated && std::ranges::any_of(all, [&](const Finding& one) {
          return one.code == "channel_imbalance" && one.where == note->where;
        });
    if (!is_warned_of) all.push_back(std::move(*note));
  }
  return all;
}

void DramWatch::add_saturated_seconds(std::vector<DramRow>& mean) const {
  for (std::size_t at = 0; at < saturated_seconds_.size(); ++at)
    mean[at].saturated_seconds = saturated_seconds_[at];
}

void DramWatch::withhold_shares(std::vector<DramRow>& mean) const {
  for (const std::size_t at : rows_above_peak_) {
    DramRow& row = mean[at];
    row.is_comparable = false;
    row.status = Status::unknown;
    row.total.partial = true;
    row.total.missing = {"it includes a rate above the peak"};
  }
}

}  // namespace bytelane
