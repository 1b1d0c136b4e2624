#pragma once

#include <optional>
#include <vector>

#include "sources/nvlink/link_window.hpp"

namespace bytelane {

inline constexpr double link_check_tolerance = 0.05;

// Our payload bytes beside another tool's, for one direction of a link or of a GPU.
struct LinkCheck {
  enum class Verdict : std::uint8_t { pass, fail, no_traffic, not_measured };

  int gpu = 0;
  std::optional<int> link;
  bool is_tx = true;
  std::optional<double> bytes;
  double uncertain_bytes = 0;  // plus or minus: traffic while the other tool was reading
  std::optional<double> reference_bytes;
  Verdict verdict = Verdict::not_measured;
};

struct LinkVerification {
  double seconds = 0;
  std::vector<LinkCheck> checks;

  [[nodiscard]] bool has(LinkCheck::Verdict verdict) const;
};

// The other tool reads its counters at some time in `during_first`, and again in `during_second`.
struct BracketedWindows {
  GpuWindow during_first;
  GpuWindow between;
  GpuWindow during_second;
};

[[nodiscard]] std::vector<LinkCheck> check_links(const GpuPlan& gpu, const BracketedWindows& ours,
                                                 const GpuWindow& reference);

}  // namespace bytelane
