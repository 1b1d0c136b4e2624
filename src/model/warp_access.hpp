#pragma once

#include <cstdint>

namespace bytelane::model {

// Thousands of times any GPU's shared memory, and small enough that a padded index fits an int.
inline constexpr std::uint32_t shared_address_limit = 1U << 30U;

// Throws Error unless a lane can load this many bytes at once.
void check_access_width(unsigned width_bytes);

}  // namespace bytelane::model
