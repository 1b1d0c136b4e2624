#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "system/machine.hpp"

namespace bytelane {

// The PMUs that "pattern/.../" means: one, a family, or a glob within a family. As in perf,
// "uncore_" may be left off. Throws Error if they are of different families.
[[nodiscard]] std::vector<Pmu> select_pmus(const Machine& machine, const std::string& pattern);
// Throws Error unless adding up these PMUs' counts of `event` makes sense.
void require_one_family(const std::vector<Pmu>& pmus, const std::string& event);
// Why a PMU that many machines have is not on this one; none if the name looks like a mistake.
// The empty name is the core PMU.
[[nodiscard]] std::optional<Reason> why_no_pmu(const Machine& machine, const std::string& name);
[[nodiscard]] Error unknown_pmu(const Machine& machine, const std::string& name);

}  // namespace bytelane
