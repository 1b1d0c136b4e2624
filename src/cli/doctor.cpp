#include "diagnose/doctor.hpp"

#include <filesystem>
#include "cli/dram_options.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "diagnose/bundle.hpp"
#include "diagnose/machine_memory.hpp"
#include "formats/tar.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

int run_doctor(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together("--bundle", "--dimms");
  const Machine machine = machine_of(arguments, environment);
  DoctorReport report = diagnose(*environment.kernel, machine, environment.nvml_library);
  if (const auto dimms = arguments.text("--dimms")) {
    report.memory = read_memory_layout(*dimms, nullptr);
    report.memory_is_from_file = true;
  }
  Output output(arguments, environment);
  if (const auto path = arguments.text("--bundle"))
    replace_file(std::filesystem::absolute(*path), tar_archive(bundle_files(machine)));
  output.finish(render(output.style(), report));
  return exit_status::done;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Say what can be measured here, what blocks the rest, and the fix",
          .example = "bytelane doctor",
          .option_sets = {{dimms_option(),
                           output_option(
                               "--bundle",
                               "Also save a tar file of what --sysroot needs, without identifiers"),
                           sysroot_option()},
                          output_options()},
          .run = run_doctor};
}

}  // namespace bytelane::cli
