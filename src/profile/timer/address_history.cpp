#include "profile/timer/address_history.hpp"

#include <algorithm>
#include <numeric>

namespace bytelane::profile {
namespace {

constexpr std::uint64_t small_page_bytes = 4096;
constexpr std::size_t most_pages = 512;
constexpr std::size_t most_followed_threads = 16;
constexpr double next_sample_seconds = 0.0025;
constexpr std::uint64_t least_moves = 16;
// A sweep over fewer bytes may restart between two samples, and then looks random.
constexpr std::uint64_t least_followable_bytes = std::uint64_t{96} << 20U;

}  // namespace

void AddressHistory::add(std::uint64_t address, int thread, double time_seconds) {
  ++count_;
  lowest_ = std::min(lowest_, address);
  highest_ = std::max(highest_, address);
  if (!has_too_many_pages_) ++page_visits_[address / small_page_bytes];
  if (page_visits_.size() > most_pages) {
    has_too_many_pages_ = true;
    page_visits_.clear();
  }
  if (const auto last = last_visits_.find(thread); last == last_visits_.end()) {
    if (last_visits_.size() >= most_followed_threads) last_visits_.erase(last_visits_.begin());
  } else if (const Visit& visit = last->second;
             time_seconds - visit.time_seconds < next_sample_seconds && address != visit.address) {
    ++(address > visit.address ? rises_ : falls_);
    common_step_bytes_ =
        std::gcd(common_step_bytes_, std::min(address - visit.address, visit.address - address));
  }
  last_visits_[thread] = {address, time_seconds};
}

bool AddressHistory::fits_in(std::uint64_t cache_bytes) const {
  if (highest_ - lowest_ <= cache_bytes) return true;
  if (has_too_many_pages_) return false;
  // The Good-Turing estimate: the pages seen only once tell how much has not been seen.
  const auto seen_once =
      std::ranges::count_if(page_visits_, [](const auto& page) { return page.second == 1; });
  const double coverage = 1 - (static_cast<double>(seen_once) / static_cast<double>(count_));
  return coverage >= 0.5 && static_cast<double>(page_visits_.size() * small_page_bytes) <=
                                coverage * static_cast<double>(cache_bytes);
}

AccessShape AddressHistory::shape(const LoopReading& loop, std::uint32_t access_bytes) const {
  if (loop.shape.pattern == Pattern::chase) return loop.shape;
  const std::uint64_t moves = rises_ + falls_;
  const std::uint64_t with_the_trend = std::max(rises_, falls_);
  const bool progresses = moves >= least_moves && with_the_trend * 100 >= moves * 85;
  const bool wanders = moves >= least_moves && with_the_trend * 100 <= moves * 60 &&
                       highest_ - lowest_ >= least_followable_bytes;
  if (loop.shape.pattern) {
    // Short runs from random starts, as in a hash table, wait for their first line.
    const bool is_short_runs = wanders && loop.shape.pattern == Pattern::sequential;
    return is_short_runs ? AccessShape{.pattern = Pattern::irregular} : loop.shape;
  }
  if (progresses) {
    const auto stride = static_cast<std::int64_t>(common_step_bytes_) * (rises_ > falls_ ? 1 : -1);
    if (common_step_bytes_ > line_bytes) return {Pattern::strided, stride};
    if (common_step_bytes_ <= access_bytes) return {Pattern::sequential, stride, line_bytes};
    // Samples gather on each line's first access, which hides a shorter stride.
    return {.pattern = Pattern::sequential};
  }
  if (loop.is_scrambled || (wanders && !loop.is_in_loop)) return {.pattern = Pattern::irregular};
  return {};
}

}  // namespace bytelane::profile
