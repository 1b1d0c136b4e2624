#pragma once

namespace bytelane::profile::agent {

void find_interposed_functions();
// The program's own alternate stack may be too small for two nested signals, so the handlers that
// run on it are made to block ours.
void keep_samples_off_handlers();

}  // namespace bytelane::profile::agent
