#include "bench/experiments.hpp"
#include "bench/selftest.hpp"
#include "cli/bench_run.hpp"
#include "diagnose/doctor.hpp"
#include "views/reports/reports.hpp"

namespace bytelane::cli {
namespace {

int run_survey(const Arguments& arguments, const Environment& environment) {
  Kernel& kernel = *environment.kernel;
  auto page = file_output(arguments, html_option, environment);
  BenchRun run(arguments, environment, brief_effort);
  const Machine& machine = run.bench().machine();
  Survey survey;
  survey.doctor = diagnose(kernel, machine, environment.nvml_library);

  survey.selftest = run_selftest(kernel, machine, {});
  survey.limits = measure_limits(run.bench(), /*with_latency_curve=*/page.has_value());
  if (page) page->finish(survey_page(survey));
  return run.finish(
      render(run.style(), survey), survey.limits.findings(),
      survey.selftest.has(Verdict::fail) ? exit_status::check_failed : exit_status::done);
}

}  // namespace

Command survey_command() {
  return {
      .name = "survey",
      .summary = "Start here: this machine's limits and counters, on one screen",
      .example = "bytelane survey",
      .options = listed(
          with_help(
              html_option,
              "Also write an HTML page with charts; its latency curve takes a few more seconds"),
          output_options()),
      .run = run_survey};
}

}  // namespace bytelane::cli
