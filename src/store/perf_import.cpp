#include "store/perf_import.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "events/stat_plan.hpp"

namespace bytelane {
namespace {

// Snapshots hold whole numbers, and perf prints hundredths.
constexpr double steps_per_unit = 100;
// Every interval has a row for each, so a file must not bring new ones without end.
constexpr std::size_t most_perf_events = 4096;
constexpr std::size_t most_perf_counters = 262'144;

struct DramEvent {
  bool is_read = true;
  int preference = 0;  // of the names for the same traffic, the lowest is used
  std::optional<std::string> channel;
};

// "uncore_imc_2/cas_count_read/", "cas_count_write [uncore_imc_0]", "unc_m_cas_count.rd"
std::optional<DramEvent> dram_event_in(const std::string& event) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> names{
      {{"cas_count_read_sch?", "cas_count_write_sch?"},
       {"cas_count_read", "cas_count_write"},
       {"unc_m_cas_count*.rd", "unc_m_cas_count*.wr"},
       {"umc_cas_cmd.rd", "umc_cas_cmd.wr"},
       {"data_read*", "data_write*"}}};
  const std::string text = lower_case(event);
  const auto parts = split(words(text).front(), '/');
  const std::string_view name = parts.size() > 1 ? parts[1] : parts[0];
  for (std::size_t at = 0; at < names.size(); ++at) {
    const bool is_read = matches_glob(names.at(at).first, name);
    if (!is_read && !matches_glob(names.at(at).second, name)) continue;
    DramEvent found{is_read, static_cast<int>(at)};
    const auto bracket = text.find('[');
    std::string pmu(parts.size() > 1 ? parts[0] : "");
    if (bracket != std::string::npos) pmu = text.substr(bracket + 1, text.find(']') - bracket - 1);
    if (pmu.find_last_of("0123456789") == pmu.size() - 1 && !pmu.empty()) found.channel = pmu;
    return found;
  }
  return std::nullopt;
}

bool is_socket_wide(const std::string& event) {
  return dram_event_in(event) || lower_case(event).starts_with("unc") || event.starts_with("amd_");
}

class PerfImport : public SavedRun {
 public:
  PerfImport(PerfOutput output, std::optional<Nanoseconds> length)
      : counts_(std::move(output.counts)) {
    describe_run(output.subject);
    if (counts_.front().time_seconds) find_start();
    find_counters();
    add_dram_rows();
    add_known_ratios(plan);
    totals_.resize(plan.counters.size());

    const auto timer = std::ranges::find(counts_, "duration_time", &PerfCount::event);
    if (!output.elapsed_seconds && timer != counts_.end())
      output.elapsed_seconds = timer->value / 1e9;
    if (!output.elapsed_seconds && length) output.elapsed_seconds = to_seconds(*length);
    const bool has_length = output.elapsed_seconds > 0 && output.elapsed_seconds < 1e9;
    length_seconds_ = has_length ? output.elapsed_seconds.value_or(1) : 1;
    if (!has_length && !counts_.front().time_seconds) {
      plan.time_base = TimeBase::amounts_only;
      note("interval_unknown", "it does not say how long the run was, so there are no rates",
           "give that time as --interval, or add duration_time to perf's events");
    }
  }

  std::optional<Snapshot> next() override {
    if (!std::exchange(has_started_, true))
      return Snapshot{.time = time_, .values = {totals_.begin(), totals_.end()}};
    if (next_ == counts_.size()) return std::nullopt;
    const auto stamp = counts_[next_].time_seconds;
    const Nanoseconds end(std::llround(stamp.value_or(length_seconds_) * 1e9));
    const auto step_ns = static_cast<std::uint64_t>((end - std::exchange(time_, end)).count());
    for (RawValue& total : totals_) total.enabled_ns += step_ns;
    for (; next_ < counts_.size() && counts_[next_].time_seconds == stamp; ++next_) {
      const PerfCount& count = counts_[next_];
      RawValue& total = totals_[counter_of_[next_]];
      // perf also says "not counted" of a thread that slept, and then gives no percentage.
      const bool slept = count.state == PerfCount::State::not_counted &&
                         count.running_fraction == 1 && stamp && info.scope == Scope::command &&
                         !is_socket_wide(count.event);
      if (count.state != PerfCount::State::counted && !slept) continue;
      // The scaling is undone here, and done again on the one path that all counts take.
      const double running_ns =
          std::max(1.0, std::round(count.running_fraction * static_cast<double>(step_ns)));
      const double steps =
          count.value * steps_per_unit * running_ns / std::max(1.0, static_cast<double>(step_ns));
      total.running_ns += static_cast<std::uint64_t>(running_ns);
      total.count += static_cast<std::uint64_t>(std::min(std::round(steps), 0x1p63));
    }
    return Snapshot{.time = end, .values = {totals_.begin(), totals_.end()}};
  }

 private:
  void note(const char* code, std::string evidence, std::string advice = {}) {
    plan.findings.push_back(
        {code, Severity::note, "perf's output", std::move(evidence), std::move(advice)});
  }

  void describe_run(const std::string& subject) {
    const bool has_places = !counts_.front().place.empty();
    info.subject = subject.empty() ? "perf stat" : "perf stat for " + subject;
    info.scope =
        subject.starts_with("'system wide'") || has_places ? Scope::machine : Scope::command;
    if (subject.starts_with("'CPU(s)")) info.scope = Scope::cpus;
    if (subject.empty() && !has_places)
      note("scope_assumed", "it does not say whose counts these are; a command's are assumed");
  }

  // The first interval of an excerpt, as from tail, did not begin at 0 and may lack rows.
  void find_start() {
    origin = Nanoseconds::zero();
    std::vector<double> ends;
    for (const PerfCount& count : counts_) {
      const double end = count.time_seconds.value_or(0);
      if (ends.size() < 3 && (ends.empty() || end > ends.back())) ends.push_back(end);
    }
    const auto is_excerpt_for = [&](double interval_seconds) {
      return ends[0] > std::max(1.9 * interval_seconds, interval_seconds + 0.05);
    };
    if (ends.size() == 3) {
      if (!is_excerpt_for(std::max(ends[1] - ends[0], ends[2] - ends[1]))) return;
      std::erase_if(counts_, [&](const PerfCount& count) { return count.time_seconds == ends[0]; });
      time_ = Nanoseconds(std::llround(ends[0] * 1e9));
      note("excerpt", fmt::format("it starts at {}, so its first interval is left out",
                                  format_seconds(ends[0])));
    } else if (ends.size() == 1 || is_excerpt_for(ends[1] - ends[0])) {
      // The last interval of a run may be short, so two do not tell.
      note(
          "interval_assumed",
          fmt::format("its first interval is taken to last all of its {}", format_seconds(ends[0])),
          "if it is an excerpt, its rates are too low: give three intervals or more");
    }
  }

  // An event that was asked for twice is printed twice, and must not be added to itself.
  void find_counters() {
    using Key = std::tuple<std::string, int, std::string>;  // event, repeat, place
    std::map<Key, std::size_t> counters;
    std::map<std::pair<std::string, int>, std::size_t> rows;
    std::map<std::pair<std::string, std::string>, int> repeats;
    for (std::size_t at = 0; at < counts_.size(); ++at) {
      const PerfCount& count = counts_[at];
      if (at > 0 && count.time_seconds != counts_[at - 1].time_seconds) repeats.clear();
      const int repeat = repeats[{count.event, count.place}]++;
      const auto [counter, is_new] =
          counters.try_emplace({count.event, repeat, count.place}, plan.counters.size());
      counter_of_.push_back(counter->second);
      if (!is_new) continue;
      if (plan.counters.size() == most_perf_counters) {
        throw bad_input("perf's output has more than the limit of {} counts in an interval",
                        most_perf_counters);
      }
      const auto [row, is_new_row] = rows.try_emplace({count.event, repeat}, plan.events.size());
      if (rows.size() > most_perf_events) {
        throw bad_input("perf's output has more than the limit of {} events", most_perf_events);
      }
      if (is_new_row) {
        plan.events.push_back({.name = count.event,
                               .unit = base_unit_of(count.unit).name,
                               .scope = is_socket_wide(count.event) ? Scope::machine : info.scope});
      }
      plan.events[row->second].counters.push_back(add_counter(count));
      row_of_.push_back(row->second);
      if (repeat == 0) first_counts_.emplace_back(&count, counter->second);
    }
  }

  std::size_t add_counter(const PerfCount& count) {
    Counter counter{.name = count.event,
                    .subject = Subject::cgroup,
                    .group = plan.groups++,
                    .scale = base_unit_of(count.unit).factor / steps_per_unit};
    counter.code.exclude.kernel = count.event.ends_with(":u") || count.event.ends_with("/u");
    counter.code.exclude.user = count.event.ends_with(":k") || count.event.ends_with("/k");
    if (count.state == PerfCount::State::not_supported)
      counter.refused = {"perf says that it is not supported"};
    return plan.add(std::move(counter));
  }

  // With -A, perf prints a socket's count at one of its CPUs.
  std::optional<int> socket_at(const std::string& place) {
    if (place.starts_with('S')) return parse_int(split(place.substr(1), '-').front());
    if (!place.starts_with("CPU")) return std::nullopt;
    if (socket_cpus_.empty()) {
      note("sockets_assumed",
           "each CPU that has a memory controller's count is taken for a socket");
    }
    return socket_cpus_.try_emplace(place, static_cast<int>(socket_cpus_.size())).first->second;
  }

  struct DramCount {
    const PerfCount* count;
    std::size_t counter;
    DramEvent event;
  };

  // Those of one kind of name, since two kinds count the same traffic.
  [[nodiscard]] std::vector<DramCount> dram_counts() const {
    std::map<int, std::vector<DramCount>> by_preference;
    for (const auto& [count, counter] : first_counts_) {
      const auto event = dram_event_in(count->event);
      if (event && (count->unit == "MiB" || count->unit.empty())) {
        by_preference[event->preference].push_back({count, counter, *event});
      }
    }
    return by_preference.empty() ? std::vector<DramCount>{} : by_preference.begin()->second;
  }

  static std::vector<DramPlace> places_of(std::optional<int> socket,
                                          const std::optional<std::string>& channel,
                                          bool is_in_totals) {
    std::vector<DramPlace> places;
    if (is_in_totals) places.emplace_back();
    if (is_in_totals && socket) places.push_back({.socket = socket});
    if (channel) places.push_back({.socket = socket, .channel = channel});
    return places;
  }

  void add_dram_rows() {
    const auto counts = dram_counts();
    // Then single boxes are in the totals already.
    const bool has_merged =
        std::ranges::any_of(counts, [](const DramCount& one) { return !one.event.channel; });
    std::set<char> sub_channels;
    std::map<std::pair<std::optional<int>, std::optional<std::string>>, DramRowPlan> rows;
    for (const auto& [count, counter, event] : counts) {
      const auto at = lower_case(count->event).find("_sch");
      if (at != std::string::npos) sub_channels.insert(count->event[at + 4]);
      if (count->unit.empty()) count_lines_as_bytes(counter);
      for (const DramPlace& place :
           places_of(socket_at(count->place), event.channel, !has_merged || !event.channel)) {
        DramRowPlan& row = rows[{place.socket, place.channel}];
        row.place = place;
        (event.is_read ? row.reads : row.writes).push_back(counter);
      }
    }
    for (auto& [key, row] : rows) {
      row.partial =
          row.reads.size() != row.writes.size() || row.reads.empty() || sub_channels.size() == 1;
      if (row.partial)
        row.unavailable = {"perf was not given both directions of every sub-channel"};
      plan.dram.push_back(std::move(row));
    }
    plan.dram_source.name = "perf";
    if (!rows.empty()) {
      note("dram_from_perf",
           "DRAM's totals are those of the events that perf was given, which may not be all "
           "channels");
    }
  }

  void count_lines_as_bytes(std::size_t counter) {
    plan.counters[counter].scale *= 64;
    plan.events[row_of_[counter]].unit = "bytes";
  }

  std::vector<PerfCount> counts_;
  std::vector<std::size_t> counter_of_;  // for each count
  std::vector<std::size_t> row_of_;      // for each counter
  std::vector<std::pair<const PerfCount*, std::size_t>> first_counts_;
  std::map<std::string, int> socket_cpus_;
  std::vector<RawValue> totals_;
  double length_seconds_ = 1;
  Nanoseconds time_{};
  std::size_t next_ = 0;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<SavedRun> import_perf_stat(PerfOutput output, std::optional<Nanoseconds> length) {
  return std::make_unique<PerfImport>(std::move(output), length);
}

}  // namespace bytelane
