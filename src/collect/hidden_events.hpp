#pragma once

#include "analysis/plan.hpp"
#include "system/kernel.hpp"
#include "system/machine.hpp"

// Cloud hypervisors let a guest count only some core events. The others open, run and read zero.
namespace bytelane {

[[nodiscard]] inline Reason hidden_by_hypervisor() {
  return {
      "hidden by the hypervisor: the event opens, but stays at zero under a load that must "
      "move it",
      "root will not help: use a bare-metal instance, or an instance size that has a whole socket"};
}

// In a guest, tries the plan's core events on the calling thread, and refuses those that are
// hidden. Events that the test load may not trigger are only marked as possibly hidden. Elsewhere
// it opens nothing.
void refuse_hidden_events(Kernel& kernel, const Machine& machine, Plan& plan);

}  // namespace bytelane
