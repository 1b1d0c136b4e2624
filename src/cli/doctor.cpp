#include "diagnose/doctor.hpp"

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

int run_doctor(const Arguments& arguments, const Environment& environment) {
  const Machine machine = machine_of(arguments, environment);
  Output output(arguments, environment);
  output.finish(
      render(output.style(), diagnose(*environment.kernel, machine, environment.nvml_library)));
  return exit_status::done;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Say what can be measured here, what blocks the rest, and the fix",
          .example = "bytelane doctor",
          .option_sets = {{sysroot_option()}, output_options()},
          .run = run_doctor};
}

}  // namespace bytelane::cli
