#pragma once

#include <algorithm>
#include <optional>

#include "compare/comparison.hpp"

namespace bytelane::compare {

// A "look" is an interim test of the pairs of runs so far. A series that may stop early must split
// its error rate among its looks. They come after `most_pairs` pairs, half as many, and so on down
// to five, and each earlier one gets half the rate.
struct Look {
  int pairs = 0;
  double error_rate = 0;
};

[[nodiscard]] inline std::vector<Look> looks_within(int most_pairs) {
  constexpr int least_pairs = 5;
  std::vector<Look> looks{{most_pairs, usual_error_rate}};
  while (looks.back().pairs / 2 >= least_pairs) {
    looks.back().error_rate /= 2;
    looks.push_back({looks.back().pairs / 2, looks.back().error_rate});
  }
  std::ranges::reverse(looks);
  return looks;
}

}  // namespace bytelane::compare
