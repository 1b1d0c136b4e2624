#pragma once

#include <string>
#include <vector>

#include "diagnose/listed_event.hpp"
#include "events/resolver.hpp"

namespace bytelane {

// The events whose name or PMU contains `pattern`, or matches it as a glob, in any letter case.
// As in perf, "hw", "sw", "cache" and "pmu" choose a kind instead.
[[nodiscard]] std::vector<ListedEvent> list_events(Kernel& kernel, const Resolver& resolver,
                                                   const std::string& pattern);

}  // namespace bytelane
