#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/plan.hpp"

namespace bytelane {

// Finds a plan's event rows under any spelling of their events.
class EventFinder {
 public:
  struct Match {
    std::optional<std::size_t> row;
    std::optional<Reason> missing;
    bool follows_modes = true;  // false for clocks and uncore events, which ignore :u and :k
    // Asked for in every mode but counted in user space, as it is without privileges.
    bool is_user_part = false;
  };

  explicit EventFinder(const Plan& plan) : plan_(&plan) {}
  // Rows that were added to the plan meanwhile are found too.
  [[nodiscard]] Match find(const std::string& event);

 private:
  const Plan* plan_;
  std::multimap<std::pair<std::string, std::string>, std::size_t> rows_;  // by name and modifiers
};

}  // namespace bytelane
