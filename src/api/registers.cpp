#include "bytelane/detail/registers.hpp"

#include <array>
#include <utility>

#ifdef __aarch64__
namespace bytelane::detail {
namespace {

// The register's number is part of the instruction.
template <unsigned number>
std::uint64_t read_numbered_counter() noexcept {
  std::uint64_t count = 0;
  asm volatile("isb; mrs %0, pmevcntr%c1_el0" : "=r"(count) : "i"(number) : "memory");
  return count;
}

constexpr auto counter_readers =
    []<unsigned... numbers>(std::integer_sequence<unsigned, numbers...>) {
  return std::array{&read_numbered_counter<numbers>...};
}
(std::make_integer_sequence<unsigned, 31>());

}  // namespace

bool is_event_counter(std::uint32_t number) noexcept { return number < counter_readers.size(); }

std::uint64_t read_event_counter(std::uint32_t number) noexcept {
  return counter_readers[number]();
}

}  // namespace bytelane::detail
#endif
