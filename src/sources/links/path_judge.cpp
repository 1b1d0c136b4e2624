#include "sources/links/path_judge.hpp"

#include "base/histogram.hpp"
#include "base/units.hpp"
#include "sources/links/path_rows.hpp"

namespace bytelane {
namespace {

constexpr double silent_seconds_of_a_lost_gpu = 10;

const char* relief_for(PathKind kind) {
  static constexpr std::array advice{
      "keep each thread on the socket that has its memory (numactl --cpunodebind --membind), and "
      "use the GPUs and network cards of that socket",
      "copy less: keep data on the device, send it in a smaller type, or spread the devices over "
      "more root ports",
      "move the data that is used most to DRAM, or interleave over more CXL devices",
      "the kernels wait for memory: fuse them, use smaller types, or reuse more from shared memory",
      "keep data in the memory of the side that uses it, for example with cudaMemPrefetchAsync"};
  return advice.at(static_cast<std::size_t>(kind));
}

std::array<PathTraffic*, 3> payloads_of(PathRow& row) { return {&row.tx, &row.rx, &row.two_way}; }

// One row over a run.
struct PathTrack {
  EpisodeLog saturation{2};
  std::array<Histogram, 3> rates;  // as payloads_of
  double silent_seconds = 0;       // without a break, up to now
  std::optional<GpuTrouble> loss;
};

class PathJudge : public Judge {
 public:
  explicit PathJudge(const Plan& of)
      : Judge(of), latest_(paths_of(of).rows.size()), whole_run_(latest_), tracks_(latest_.size()) {
    for (const PcieLinkPlan& link : paths_of(of).pcie_links) links_.emplace_back(link);
  }

  void count(const Interval& interval) override {
    for (PcieHealth& link : links_) link.add(*plan, interval);
    for (std::size_t at = 0; at < latest_.size(); ++at) {
      const CounterList& counter = paths_of(*plan).rows[at].trouble;
      if (counter.empty()) continue;
      const auto trouble = static_cast<GpuTrouble>(
          interval.after->values.at(counter.front()).value_or(RawValue{}).count & 0xFFFFU);
      latest_[at].trouble = trouble;
      if (trouble != GpuTrouble::none && trouble != GpuTrouble::too_soon)
        whole_run_[at].trouble = trouble;
      PathTrack& track = tracks_[at];
      track.silent_seconds =
          trouble == GpuTrouble::no_answer ? track.silent_seconds + interval.window.seconds : 0;
      if (means_gpu_is_lost(trouble) || track.silent_seconds >= silent_seconds_of_a_lost_gpu)
        track.loss = trouble;
    }
  }

  void add_rows(const Window& window, Frame& frame, Findings& findings) const override {
    auto& links = frame.of<PcieLinkRows>();
    for (const PcieHealth& link : links_) {
      links.push_back(link.row(*plan, window, frame.is_summary));
      if (const auto& state = links.back().state;
          (state && state->best.is_known()) || links.back().is_down)
        frame.has_result = true;
    }
    const auto& rows = frame.of<PathRows>() =
        path_rows(*plan, window, links, frame.is_summary ? whole_run_ : latest_);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const PathRow& row = rows[at];
      frame.has_result = frame.has_result || row.overall.value;
      if (!row.overall.missing || row.place.is_total || row.is_state_only()) continue;
      const PathPlan& planned = paths_of(*plan).rows[at];
      CounterList counters = planned.tx;
      counters.insert(counters.end(), planned.rx.begin(), planned.rx.end());
      findings.check_counters(window, counters, [&] { return row.place.name; });
      if (frame.is_summary && !row.is_impossible)
        findings.add_gap(row.overall.missing, row.place.name);
    }
  }

  void follow(const Interval& interval, const Frame& frame) override {
    const auto& rows = frame.of<PathRows>();
    for (std::size_t at = 0; at < rows.size() && !frame.is_too_short; ++at) {
      const PathRow& row = rows[at];
      if (row.place.is_total && row.is_impossible) continue;
      whole_run_[at].was_impossible = whole_run_[at].was_impossible || row.is_impossible;
      const std::array payloads{&row.tx, &row.rx, &row.two_way};
      for (std::size_t side = 0; side < payloads.size(); ++side) {
        if (const auto rate = payloads.at(side)->bytes.whole_per_second())
          tracks_[at].rates.at(side).add(*rate);
      }
      // A tick that comes too soon for a GPU does not end an episode.
      if (row.place.is_total || row.is_between_samples) continue;
      std::map<int, double> holding;
      if (row.status == Status::high) holding[0] = row.load().value_or(0);
      tracks_[at].saturation.add(interval.span, holding);
    }
  }

  void conclude(std::span<const Window> /*runs*/, Frame& summary,
                Findings& findings) const override {
    auto& rows = summary.of<PathRows>();
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto payloads = payloads_of(rows[at]);
      for (std::size_t side = 0; side < payloads.size() && !rows[at].is_impossible; ++side) {
        payloads.at(side)->p95_bytes_per_second = tracks_[at].rates.at(side).quantile(0.95);
        payloads.at(side)->peak_bytes_per_second = tracks_[at].rates.at(side).quantile(1);
      }
      add_faults(at, rows[at], summary, findings);
    }
    Findings of_links;
    for (std::size_t at = 0; at < links_.size(); ++at)
      links_[at].conclude(summary.of<PcieLinkRows>()[at], summary, of_links);
    std::ranges::move(of_links.faults, std::back_inserter(findings.faults));
    std::ranges::move(merged_by_evidence(of_links.hints), std::back_inserter(findings.hints));
  }

 private:
  void add_faults(std::size_t at, const PathRow& row, const Frame& summary,
                  Findings& findings) const {
    const PathPlace& place = row.place;
    if (row.is_impossible && !place.is_total) {
      findings.notes.push_back(
          {"counter_implausible", Severity::warning, place.name,
           "it counted more than the link can carry, so its figures are left out",
           place.gpu ? fmt::format("check with: bytelane selftest --gpu {}", *place.gpu)
                     : "another tool may be programming the same counters"});
      return;
    }
    const auto describe_episode = [&](const Episode& episode) {
      Finding finding{
          // A well-tuned kernel keeps its GPU's memory busy.
          "path_saturated", place.kind == PathKind::gpu_memory ? Severity::note : Severity::warning,
          place.devices.empty() ? place.name : fmt::format("{} ({})", place.name, place.devices),
          fmt::format("it ran at up to {} of its limit{}{}", format_percent(episode.highest),
                      row.wire_utilization() ? " with headers" : "",
                      row.wire_is_estimated || row.overall.method == Method::estimated
                          ? " (estimated)"
                          : ""),
          relief_for(place.kind)};
      finding.rows = {place.name};
      return finding;
    };
    std::ranges::move(tracks_[at].saturation.findings(summary.is_timed, describe_episode),
                      std::back_inserter(findings.faults));

    const auto& loss = tracks_[at].loss;
    if (!place.gpu || (!loss && !paths_of(*plan).rows[at].is_gpu_lost)) return;
    const std::string gpu = fmt::format("GPU {}", *place.gpu);
    const auto is_told = [&](const Finding& told) {
      return told.code == "gpu_lost" && told.where == gpu;
    };
    if (std::ranges::any_of(findings.faults, is_told)) return;
    findings.faults.push_back(
        {"gpu_lost", Severity::error, gpu,
         (loss ? describe(*loss) : row.overall.missing.value_or(Reason{})).cause, lost_gpu_advice});
  }

  std::vector<PathHistory> latest_;
  std::vector<PathHistory> whole_run_;
  std::vector<PathTrack> tracks_;
  std::vector<PcieHealth> links_;
};

}  // namespace

std::unique_ptr<Judge> path_judge(const Plan& plan) {
  return paths_of(plan).rows.empty() ? nullptr : std::make_unique<PathJudge>(plan);
}

}  // namespace bytelane
