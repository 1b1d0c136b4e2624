#include <bytelane/cycles.hpp>

#include <iostream>

int main() {
  const bytelane::CycleCounter counter;  // or counter(bytelane::CycleMode::direct) on ARMv7
  volatile int sum = 0;

  const auto start = counter.start();
  for (int term = 1; term <= 1000; ++term) sum = sum + term;
  const auto took = counter.stop(start);

  if (took.count) {
    std::cout << sum << " in " << *took.count << ' ' << name_of(counter.unit()) << '\n';
  } else {
    std::cout << sum << ", not timed: " << describe(took.refusal) << '\n';
  }
}
