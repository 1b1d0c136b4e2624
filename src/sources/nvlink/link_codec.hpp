#pragma once

#include "analysis/source.hpp"

namespace bytelane {

// The GPUs' part of a recorded snapshot. It ends in optional fields, so it must come last.
void code_gpus(Coder& coder, const Plan& plan, Snapshot& snapshot,
               std::vector<std::uint64_t>& last);

}  // namespace bytelane
