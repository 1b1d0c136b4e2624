#include <bytelane/regions.hpp>

#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

int main() try {
  bytelane::Profile profile("task-clock,page-faults");
  std::mt19937 random(std::random_device{}());
  for (int round = 0; round < 3; ++round) {
    const bytelane::Region whole(profile, "round");
    std::vector<unsigned> keys(100'000);
    std::ranges::generate(keys, [&] { return static_cast<unsigned>(random()); });
    const bytelane::Region sorting(profile, "sort", keys.size());
    std::ranges::sort(keys);
  }
  std::cout << to_table(profile.report());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
