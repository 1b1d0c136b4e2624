#include "sources/nvlink/link_check.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {
namespace {

// An idle link carries a little background traffic, so less than this proves nothing.
constexpr double least_checked_bytes = 100e6;

LinkCheck::Verdict verdict_of(const LinkCheck& check) {
  using enum LinkCheck::Verdict;
  if (!check.bytes || !check.reference_bytes) return not_measured;
  if (std::max(*check.bytes, *check.reference_bytes) < least_checked_bytes) return no_traffic;
  const double difference = std::abs(*check.bytes - *check.reference_bytes);
  return difference <= link_check_tolerance * *check.reference_bytes ? pass : fail;
}

}  // namespace

bool LinkVerification::has(LinkCheck::Verdict verdict) const {
  return std::ranges::count(checks, verdict, &LinkCheck::verdict) > 0;
}

std::vector<LinkCheck> check_links(const GpuPlan& gpu, const BracketedWindows& ours,
                                   const GpuWindow& reference) {
  std::vector<LinkCheck> checks;
  for (std::size_t row = 0; row <= (gpu.totals_only ? 0 : gpu.links.size()); ++row) {
    const auto tally = [row](const GpuWindow& window) -> const LinkTally& {
      return row == 0 ? window.total : window.links[row - 1];
    };
    if (tally(ours.between).always_down) continue;
    for (const auto direction : {&Directions<Flow>::tx, &Directions<Flow>::rx}) {
      const auto bytes = [&](const GpuWindow& window) -> std::optional<double> {
        const Flow& flow = tally(window).payload.*direction;
        if (flow.seconds == 0 || !tally(window).missing.empty()) return std::nullopt;
        return flow.bytes;
      };
      LinkCheck check{
          .gpu = gpu.index,
          .link = row == 0 ? std::nullopt : std::optional(gpu.links[row - 1].index),
          .is_tx = direction == &Directions<Flow>::tx,
          .bytes = bytes(ours.between),
          .uncertain_bytes =
              (bytes(ours.during_first).value_or(0) + bytes(ours.during_second).value_or(0)) / 2,
          .reference_bytes = bytes(reference)};
      if (check.bytes) *check.bytes += check.uncertain_bytes;
      check.verdict = verdict_of(check);
      checks.push_back(check);
    }
  }
  return checks;
}

}  // namespace bytelane
