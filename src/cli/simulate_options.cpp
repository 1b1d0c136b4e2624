#include "cli/simulate_options.hpp"

#include "cli/dram_options.hpp"
#include "cli/shared_options.hpp"

namespace bytelane::cli {
namespace {

constexpr SizeOption l1_size_option{"--l1-size", "Size of each simulated L1 cache; default: 32KiB"};
constexpr SizeOption llc_size_option{"--llc-size",
                                     "Size of the simulated last-level cache; default: 8MiB"};
constexpr SizeOption line_size_option{"--line-size", "Size of a simulated cache line; default: 64"};

}  // namespace

Options simulate_options() {
  return listed(simulate_option, l1_size_option, llc_size_option, line_size_option);
}

std::optional<Simulation> simulation_of(const Arguments& arguments) {
  if (!arguments.has(simulate_option)) {
    for (const Option& option : simulate_options()) {
      if (arguments.has(option)) throw bad_input("{} needs --simulate", option.key());
    }
    return std::nullopt;
  }
  arguments.forbid_together(simulate_option, listed(event_file_option, dram_options()));
  const CacheModel usual;
  return plan_simulation({arguments[l1_size_option].value_or(usual.l1_bytes),
                          arguments[llc_size_option].value_or(usual.llc_bytes),
                          arguments[line_size_option].value_or(usual.line_bytes)},
                         event_groups_of(arguments), metric_request_of(arguments));
}

}  // namespace bytelane::cli
