#include <bytelane/counters.hpp>

#include <iostream>
#include <vector>

int main() try {
  bytelane::Counters counters("page-faults,{cycles,instructions}");
  counters.start();
  const std::vector<char> memory(16 << 20, 'x');
  counters.stop();

  for (const bytelane::Count& count : counters.read()) {
    if (count.value) {
      std::cout << count.name << ": " << *count.value << '\n';
    } else {
      std::cout << count.name << " was not measured: " << count.reason << '\n';
    }
  }
  std::cout << "read by " << name_of(counters.read_path()) << ", last byte " << memory.back()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
