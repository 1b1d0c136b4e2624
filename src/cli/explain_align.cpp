#include "base/errors.hpp"
#include "cli/explain.hpp"
#include "cli/output.hpp"
#include "views/explain_reports.hpp"

namespace bytelane::cli {
namespace {

int run_explain_align(const Arguments& arguments, const Environment& environment) {
  const std::uint64_t address = required_address(arguments, "--address");
  const auto size_bytes = arguments.size_bytes("--size");
  if (!size_bytes) throw bad_input("--size is required");
  model::UnitSizes units;
  units.bus_bytes = arguments.size_bytes("--bus").value_or(units.bus_bytes);
  units.burst_bytes = arguments.size_bytes("--burst").value_or(units.burst_bytes);
  units.line_bytes = arguments.size_bytes("--line").value_or(units.line_bytes);
  units.page_bytes = arguments.size_bytes("--page").value_or(units.page_bytes);
  Output output(arguments, environment);
  output.finish(render(output.style(), model::explain_alignment(address, *size_bytes, units)));
  return exit_status::done;
}

}  // namespace

Command explain_align_command() {
  return {.name = "explain align",
          .summary = "Count the bus words, bursts, cache lines and pages of an access",
          .example = "bytelane explain align --address 0x4 --size 8",
          .option_sets = {{{"--address", "ADDRESS", "The first byte, as 0x1f40 or 8000"},
                           {"--size", "SIZE", "The bytes accessed"},
                           {"--bus", "SIZE", "The bus's width in bytes; default: 8"},
                           {"--burst", "SIZE", "A DRAM burst; default: 64"},
                           {"--line", "SIZE", "A cache line; default: 64"},
                           {"--page", "SIZE", "A page; default: 4KiB"}},
                          output_options()},
          .run = run_explain_align};
}

}  // namespace bytelane::cli
