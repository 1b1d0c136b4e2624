#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace bytelane {

// Quantiles of non-negative values, in memory that does not grow with their number.
class Histogram {
 public:
  void add(double value);
  // A value that was added, at most 1% above the nearest-rank quantile; none while empty.
  [[nodiscard]] std::optional<double> quantile(double fraction) const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    double highest = 0;
  };

  std::map<int, Bucket> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace bytelane
