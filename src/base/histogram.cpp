#include "base/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {

void Histogram::add(double value) {
  const int key = value < 1 ? -1 : static_cast<int>(std::log(value) / std::log(1.01));
  // The keys are usually consecutive, so guess the position from the last call before searching.
  auto bucket =
      buckets_.begin() + std::clamp<std::ptrdiff_t>(key + latest_offset_, 0, std::ssize(buckets_));
  if (bucket == buckets_.end() || bucket->key != key)
    bucket = std::ranges::lower_bound(buckets_, key, {}, &Bucket::key);
  if (bucket == buckets_.end() || bucket->key != key) bucket = buckets_.insert(bucket, {key});
  latest_offset_ = bucket - buckets_.begin() - key;
  ++bucket->count;
  bucket->highest = std::max(bucket->highest, value);
  ++count_;
}

std::optional<double> Histogram::quantile(double fraction) const {
  std::uint64_t seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += bucket.count;
    if (static_cast<double>(seen) >= fraction * static_cast<double>(count_)) return bucket.highest;
  }
  return std::nullopt;
}

}  // namespace bytelane
