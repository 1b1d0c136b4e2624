#include "events/pmu_selection.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "events/controller_table.hpp"
#include "events/missing_hardware.hpp"

namespace bytelane {

std::vector<Pmu> select_pmus(const Machine& machine, const std::string& pattern) {
  for (const auto& spelling : {pattern, "uncore_" + pattern}) {
    auto pmus = machine.pmus_called(spelling);
    if (is_glob(spelling)) {
      for (const auto& name : machine.pmu_names()) {
        if (matches_glob(spelling, name)) pmus.push_back(machine.pmu(name));
      }
    }
    require_one_family(pmus, pattern);
    if (!pmus.empty()) return pmus;
  }
  return {};
}

void require_one_family(const std::vector<Pmu>& pmus, const std::string& event) {
  for (const auto& pmu : pmus) {
    const Pmu& first = pmus.front();
    const bool both_cores = pmu.kind == PmuKind::core && first.kind == PmuKind::core;
    if (both_cores || pmu_family(pmu.name) == pmu_family(first.name)) continue;
    throw Error(ErrorKind::bad_input,
                fmt::format("'{}' matches both {} and {}, whose counts must not be added", event,
                            first.name, pmu.name),
                fmt::format("name one kind, as in {}/.../", pmu_family(first.name)));
  }
}

std::optional<Reason> why_no_pmu(const Machine& machine, const std::string& name) {
  const auto family = pmu_family(name);
  std::vector<Reason> reasons;
  if (name.empty() || name == "cpu" || name == "cpu_core" || name == "cpu_atom") {
    reasons = why_no_core_pmu(machine);
  } else if (std::ranges::count(controller_tables(), family, &ControllerTable::pmu) > 0 &&
             machine.pmus_called(family).empty()) {
    reasons = why_no_memory_controllers(machine);
  }
  return reasons.empty() ? std::nullopt : std::optional(reasons.front());
}

Error unknown_pmu(const Machine& machine, const std::string& name) {
  std::vector<std::string> known;
  std::vector<std::string> related;  // existing instances; cpu_core and cpu_atom for "cpu"
  for (const auto& candidate : machine.pmu_names()) {
    known.emplace_back(pmu_family(candidate));
    known.push_back(candidate);
    if (candidate.starts_with(std::string(pmu_family(name)) + "_")) related.push_back(candidate);
  }
  return {ErrorKind::bad_input, fmt::format("this machine has no PMU '{}'", name),
          related.empty() ? suggestion(name, known)
                          : fmt::format("it has {}", fmt::join(related, ", "))};
}

}  // namespace bytelane
