#include "cli/explain.hpp"
#include "cli/output.hpp"
#include "views/explain/explain_reports.hpp"

namespace bytelane::cli {
namespace {

constexpr AddressOption first_byte_option{"--address", "ADDRESS",
                                          "Address of the first byte, such as 0x1f40 or 8000"};
constexpr SizeOption accessed_option{"--size", "Size of the access in bytes"};
constexpr SizeOption bus_option{"--bus", "Bus width in bytes; default: 8"};
constexpr SizeOption burst_option{"--burst", "DRAM burst size in bytes; default: 64"};
constexpr SizeOption line_option{"--line", "Cache-line size in bytes; default: 64"};
constexpr SizeOption page_option{"--page", "Page size; default: 4KiB"};

int run_explain_align(const Arguments& arguments, const Environment& environment) {
  const std::uint64_t address = arguments.required(first_byte_option);
  const std::uint64_t size_bytes = arguments.required(accessed_option);
  model::UnitSizes units;
  units.bus_bytes = arguments[bus_option].value_or(units.bus_bytes);
  units.burst_bytes = arguments[burst_option].value_or(units.burst_bytes);
  units.line_bytes = arguments[line_option].value_or(units.line_bytes);
  units.page_bytes = arguments[page_option].value_or(units.page_bytes);
  Output output(arguments, environment);
  output.finish(render(output.style(), model::explain_alignment(address, size_bytes, units)));
  return exit_status::done;
}

}  // namespace

Command explain_align_command() {
  return {.name = "explain align",
          .summary = "Count the bus words, bursts, cache lines and pages that an access touches",
          .example = "bytelane explain align --address 0x4 --size 8",
          .options = listed(first_byte_option, accessed_option, bus_option, burst_option,
                            line_option, page_option, output_options()),
          .run = run_explain_align};
}

}  // namespace bytelane::cli
