#pragma once

#include "cli/measurement.hpp"

namespace bytelane::cli {

[[nodiscard]] Options whole_machine_options();

// Every source that there is, for top, record and serve. A missing one just has no rows.
struct WholeMachine {
  // Without -e it counts `usual_events`, or stat's default events if that is null.
  WholeMachine(const Arguments& arguments, const Environment& environment,
               const char* usual_events = nullptr);

  Machine machine;
  FrameLayout layout;
  Measurement measurement;
};

}  // namespace bytelane::cli
