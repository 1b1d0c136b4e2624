#include "bench/selftest.hpp"
#include "cli/output.hpp"
#include "diagnose/doctor.hpp"
#include "views/reports.hpp"

namespace bytelane::cli {
namespace {

int run_survey(const Arguments& arguments, const Environment& environment) {
  Kernel& kernel = *environment.kernel;
  const Machine machine(kernel);
  Output output(arguments, environment);
  const Survey survey{diagnose(kernel, machine), run_selftest(kernel, machine, {})};
  output.finish(render(output.style(), survey));
  return survey.selftest.has(Verdict::fail) ? exit_status::check_failed : exit_status::done;
}

}  // namespace

Command survey_command() {
  return {.name = "survey",
          .summary = "Start here: doctor and selftest on one screen",
          .example = "bytelane survey",
          .option_sets = {output_options()},
          .run = run_survey};
}

}  // namespace bytelane::cli
