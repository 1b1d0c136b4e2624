#include "sources/nvlink/link_judge.hpp"

#include <algorithm>
#include <array>
#include "base/histogram.hpp"
#include "sources/nvlink/link_advice.hpp"
#include "sources/nvlink/link_notes.hpp"
#include "sources/nvlink/link_watch.hpp"

namespace bytelane {
namespace {

auto traffics_of(auto& row) {
  return std::array{&row.payload.tx, &row.payload.rx, &row.wire.tx, &row.wire.rx, &row.two_way};
}

class LinkJudge : public Judge {
 public:
  explicit LinkJudge(const Plan& of) : Judge(of) {
    for (const GpuPlan& gpu : gpus_of(of)) {
      watches_.emplace_back(gpu, of.thresholds);
      rates_.resize(rates_.size() + 1 + gpu.links.size());
    }
  }

  void pass_over(const Snapshot* /*before*/, const Snapshot& snapshot) override {
    const auto& samples = snapshot.of<GpuSamples>();
    for (std::size_t gpu = 0; gpu < std::min(samples.size(), watches_.size()); ++gpu)
      watches_[gpu].health().expect_active_links(samples[gpu]);
  }

  void count(const Interval& interval) override {
    latest_ = gpu_windows(*plan, *interval.before, *interval.after);
    extend(totals_, latest_);
  }

  void add_rows(const Window& /*window*/, Frame& frame, Findings& /*findings*/) const override {
    auto& rows = frame.of<LinkRows>() = link_rows(*plan, frame.is_summary ? totals_ : latest_);
    const auto by_gpu = rows_by_gpu(std::span(rows));
    for (std::size_t gpu = 0; gpu < by_gpu.size(); ++gpu)
      watches_[gpu].health().mark_unused(by_gpu[gpu]);
    frame.has_result = frame.has_result || std::ranges::any_of(rows, &LinkRow::is_read);
  }

  void follow(const Interval& interval, const Frame& frame) override {
    const auto& rows = frame.of<LinkRows>();
    const auto by_gpu = rows_by_gpu(std::span(rows));
    for (std::size_t gpu = 0; gpu < by_gpu.size(); ++gpu)
      watches_[gpu].add(interval.span, latest_[gpu], by_gpu[gpu], frame.is_too_short);
    for (std::size_t row = 0; row < rows.size() && !frame.is_too_short; ++row) {
      const auto traffics = traffics_of(rows[row]);
      // The wire's quantiles are shown only in place of the payload's.
      const std::size_t shown = rows[row].payload.tx.is_known() ? 2 : traffics.size();
      for (std::size_t at = 0; at < shown && !rows[row].partial; ++at) {
        if (const auto rate = traffics.at(at)->bytes_per_second) rates_[row].at(at).add(*rate);
      }
    }
  }

  void conclude(std::span<const Window> /*runs*/, Frame& summary,
                Findings& findings) const override {
    auto& rows = summary.of<LinkRows>();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto traffics = traffics_of(rows[row]);
      for (std::size_t at = 0; at < traffics.size(); ++at) {
        traffics.at(at)->p95_bytes_per_second = rates_[row].at(at).quantile(0.95);
        traffics.at(at)->peak_bytes_per_second = rates_[row].at(at).quantile(1);
      }
    }
    std::vector<std::string> why_unchecked;
    for (std::size_t gpu = 0; gpu < totals_.size(); ++gpu) {
      why_unchecked.push_back(watches_[gpu].health().why_unchecked(totals_[gpu]));
      std::ranges::move(watches_[gpu].findings(totals_[gpu], summary.is_timed),
                        std::back_inserter(findings.faults));
    }
    std::ranges::move(link_notes(*plan, rows, why_unchecked), std::back_inserter(findings.notes));
    for (const auto* said : {&findings.notes, &findings.known}) {
      if (std::ranges::count(*said, unchecked_links_code, &Finding::code) > 0)
        summary.has_unchecked_places = true;
    }
  }

 private:
  std::vector<GpuWindow> latest_;
  std::vector<GpuWindow> totals_;
  std::vector<LinkWatch> watches_;
  std::vector<std::array<Histogram, 5>> rates_;  // of each row's traffics
};

}  // namespace

std::unique_ptr<Judge> link_judge(const Plan& plan) {
  if (gpus_of(plan).empty() && !plan.of<NvlinkPlan>().unavailable) return nullptr;
  return std::make_unique<LinkJudge>(plan);
}

}  // namespace bytelane
