#include "base/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane {

void Histogram::add(double value) {
  const int key = value < 1 ? -1 : static_cast<int>(std::log(value) / std::log(1.01));
  Bucket& bucket = buckets_[key];
  bucket = {bucket.count + 1, std::max(bucket.highest, value)};
  ++count_;
}

std::optional<double> Histogram::quantile(double fraction) const {
  std::uint64_t seen = 0;
  for (const auto& [key, bucket] : buckets_) {
    seen += bucket.count;
    if (static_cast<double>(seen) >= fraction * static_cast<double>(count_)) return bucket.highest;
  }
  return std::nullopt;
}

}  // namespace bytelane
