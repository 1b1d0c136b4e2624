#pragma once

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace bytelane::test {

// At full size: RapidCheck would otherwise keep its first cases near the lower end.
template <typename Number>
Number any_from_to(Number least, Number most) {
  return *rc::gen::resize(100, rc::gen::inRange<Number>(least, most + 1));
}

inline unsigned any_under(unsigned end) { return any_from_to(0U, end - 1); }

}  // namespace bytelane::test
