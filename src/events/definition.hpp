#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "events/event_syntax.hpp"

namespace bytelane {

// A vendor's name for an event, from our tables, an event file or libpfm.
struct Definition {
  std::string name;
  std::string description;
  std::string pmu;  // a PMU or a family of them; empty = the core PMU
  std::vector<Term> terms;
  std::optional<Reason> unavailable;
  std::string published_for;  // what an Intel file calls its CPU, which no code can check
};

[[nodiscard]] inline Term number_term(std::string key, std::uint64_t value) {
  return {std::move(key), fmt::format("{:#x}", value)};
}

}  // namespace bytelane
