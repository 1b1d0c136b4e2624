#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "perf_text/perf_dram_names.hpp"
#include "perf_text/perf_rows.hpp"
#include "sources/dram/dram_plan_types.hpp"

namespace bytelane {
namespace {

struct DramCount {
  PerfSource* source;
  DramTermUse use;
  double bytes_per_unit;
};

// A value with a unit was scaled by the kernel or by perf. The kernel's "MB" is 2^20 bytes too.
std::optional<double> bytes_per_unit_of(const std::string& unit, const DramTerm& term) {
  if (unit.empty()) return term.bytes_per_count;
  if (unit != "MiB" && unit != "MB" && unit != "Bytes") return std::nullopt;
  return std::copysign(unit == "Bytes" ? 1 : 0x1p20, term.bytes_per_count);
}

// Each term was counted as often as the others.
bool is_whole(const std::vector<DramCount>& counts) {
  std::map<const DramTerm*, int> times;
  for (const DramCount& count : counts) ++times[count.use.term];
  return times.size() == counts.front().use.names->terms.size() &&
         std::ranges::all_of(
             times, [&](const auto& entry) { return entry.second == times.begin()->second; });
}

// The counts of the first set of DRAM events that is complete, or else of the first set found.
std::vector<DramCount> dram_counts_in(std::vector<PerfSource>& sources) {
  std::map<const DramNames*, std::vector<DramCount>> by_names;
  for (PerfSource& source : sources) {
    if (source.repeat > 0 || source.first.is_thread || !source.first.cgroup.empty()) continue;
    for (const DramTermUse& use : dram_terms_of(source.first.event)) {
      if (const auto bytes = bytes_per_unit_of(source.first.unit, *use.term))
        by_names[use.names].push_back({&source, use, *bytes});
    }
  }
  for (const auto& [names, counts] : by_names) {
    if (is_whole(counts)) return counts;
  }
  return by_names.empty() ? std::vector<DramCount>{} : by_names.begin()->second;
}

class DramRowPlanner {
 public:
  explicit DramRowPlanner(Plan& plan) : plan_(&plan) {}

  // Where merged counts are there too, single instances are in the totals already.
  void add(const DramCount& count, bool is_in_totals) {
    const auto socket = socket_at(count.source->first.place);
    const std::size_t counter = add_counter(count, socket.has_value());
    if (is_in_totals) add_to({}, count, counter);
    if (is_in_totals && socket) add_to({.socket = socket}, count, counter);
    if (count.use.channel) add_to({.socket = socket, .channel = count.use.channel}, count, counter);
  }

  void finish() {
    for (auto& [key, row] : rows_) {
      row.planned.partial = !is_whole(row.counts);
      if (row.planned.partial)
        row.planned.unavailable = {"perf was not given all the events that make up this traffic"};
      dram_of(*plan_).rows.push_back(std::move(row.planned));
    }
    if (!socket_cpus_.empty()) {
      plan_->findings.push_back(
          perf_note("sockets_assumed",
                    "each CPU with a memory-controller count is assumed to stand for one socket"));
    }
    plan_->findings.push_back(perf_note("dram_from_perf",
                                        "the DRAM totals cover only the events that perf was "
                                        "given, which may leave out some channels"));
  }

 private:
  struct Row {
    DramRowPlan planned;
    std::vector<DramCount> counts;
  };

  // With -A, perf prints a socket's count at one of its CPUs.
  std::optional<int> socket_at(const std::string& place) {
    if (place.starts_with('S'))
      return parse_int(split(std::string_view(place).substr(1), '-').front());
    if (!place.starts_with("CPU")) return std::nullopt;
    return socket_cpus_.try_emplace(place, static_cast<int>(socket_cpus_.size())).first->second;
  }

  std::size_t add_counter(const DramCount& count, bool is_of_one_socket) {
    PerfSource& source = *count.source;
    const DramNames& names = *count.use.names;
    const std::size_t index = source.add_counter(*plan_, count.bytes_per_unit);
    if (names.impossible_bytes_per_second && plan_->time_base == TimeBase::timed) {
      const int instances = (count.use.channel ? 1 : names.most_instances) *
                            (is_of_one_socket ? 1 : names.most_sockets);
      const double most =
          *names.impossible_bytes_per_second * instances / std::abs(plan_->counters[index].scale);
      for (const std::size_t counter : {source.counters.front(), index})
        plan_->counters[counter].most_counts_per_second = most;
    }
    return index;
  }

  void add_to(const DramPlace& place, const DramCount& count, std::size_t counter) {
    const std::string channel = place.channel.value_or("");
    Row& row = rows_[{place.socket, channel.size(), channel}];
    row.planned.place = place;
    row.counts.push_back(count);
    const std::array sums{&row.planned.reads, &row.planned.writes, &row.planned.unsplit};
    sums.at(static_cast<std::size_t>(count.use.term->direction))->push_back(counter);
  }

  Plan* plan_;
  // A total comes before its parts, and channel 2 before channel 10.
  std::map<std::tuple<std::optional<int>, std::size_t, std::string>, Row> rows_;
  std::map<std::string, int> socket_cpus_;
};

}  // namespace

void add_perf_dram_rows(Plan& plan, std::vector<PerfSource>& sources) {
  dram_of(plan).source.name = "perf";
  const std::vector<DramCount> counts = dram_counts_in(sources);
  if (counts.empty()) return;
  dram_of(plan).source.is_estimate = counts.front().use.names->is_estimate;
  dram_of(plan).source.has_dimm_channels = counts.front().use.names->instances_are_channels;
  const bool has_merged =
      std::ranges::any_of(counts, [](const DramCount& one) { return !one.use.channel; });
  DramRowPlanner rows(plan);
  for (const DramCount& count : counts) rows.add(count, !has_merged || !count.use.channel);
  rows.finish();
}

}  // namespace bytelane
