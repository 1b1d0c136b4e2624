#include "diagnose/doctor.hpp"

#include <filesystem>

#include "cli/dram_options.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "diagnose/bundle.hpp"
#include "formats/tar.hpp"
#include "sources/dram/dimms/machine_memory.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

constexpr OutputOption bundle_option{
    "--bundle",
    "Also save this machine's description as a tar file for --sysroot, without identifying data"};

// A new file gets its folders created. An existing path may be a recording, a symlink or a device,
// so it goes through the usual checks.
void save_bundle(const std::string& tar, const std::string& path, const Arguments& arguments,
                 const Environment& environment) {
  if (path == "-") throw bad_input("a bundle is binary, so --bundle needs a file name");
  std::error_code error;
  if (!exists(std::filesystem::symlink_status(path, error))) {
    replace_file(path, tar);
  } else if (auto file = file_output(arguments, bundle_option, environment)) {
    file->finish(tar);
  }
}

int run_doctor(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(bundle_option, {dimms_option});
  const Machine machine = machine_of(arguments, environment);
  std::optional<MemoryLayout> from_file;
  if (const auto dimms = arguments[dimms_option]) from_file = read_memory_layout(*dimms, nullptr);
  Output output(arguments, environment);
  DoctorReport report = diagnose(*environment.kernel, machine, environment.nvml_library);
  report.memory_is_from_file = from_file.has_value();
  if (from_file) report.memory = std::move(*from_file);
  if (const auto path = arguments[bundle_option])
    save_bundle(tar_archive(bundle_files(machine)), *path, arguments, environment);
  output.finish(render(output.style(), report));
  return exit_status::done;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Say what can be measured here, what blocks the rest, and the fix",
          .example = "bytelane doctor",
          .options = listed(dimms_option, bundle_option, sysroot_option, output_options()),
          .run = run_doctor};
}

}  // namespace bytelane::cli
