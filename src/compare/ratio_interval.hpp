#pragma once

#include <optional>

#include "compare/result.hpp"

namespace bytelane::compare {

// The chance that any interval of a comparison misses the truth.
inline constexpr double usual_error_rate = 0.01;

// Of the mean after over the mean before.
struct RatioInterval {
  std::optional<double> low;   // none where a mean is negative
  std::optional<double> high;  // none too where the mean before may be zero
  int direction = 0;           // 1 or -1 if the means surely differ
};

// The two-sided critical value of Student's t.
[[nodiscard]] double critical_t(double freedom, double error_rate);

// Whether the figure alone tells how much it varies.
[[nodiscard]] bool has_known_noise(const Quantity& quantity);

struct Design {
  bool is_paired = false;                // the two sides' runs alternated
  double error_rate = usual_error_rate;  // the chance that an interval misses the truth
  bool is_on_virtual_machine = false;
};

// Whether the figure changes when the machine runs slower: a time, a rate, a count of cycles.
[[nodiscard]] bool follows_speed(const Quantity& quantity);

// Both must have values, and as many if they are paired. None if their noise is unknown.
[[nodiscard]] std::optional<RatioInterval> ratio_interval(const Quantity& before,
                                                          const Quantity& after,
                                                          const Design& design);

// The confidence interval of its mean. None if its noise is unknown.
[[nodiscard]] std::optional<std::pair<double, double>> mean_interval(const Quantity& quantity,
                                                                     double error_rate);

}  // namespace bytelane::compare
