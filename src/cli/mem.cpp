#include "cli/dram_options.hpp"
#include "cli/measurement.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"

namespace bytelane::cli {
namespace {

constexpr std::array dram_levels{"socket", "channel", "rank", "bank", "group"};
constexpr ChoiceOption<DramDetail> detail_option{
    "--by", "LEVEL",
    "Show traffic per socket, channel (the default), rank, bank or group (a resctrl group)",
    dram_levels};
constexpr Flag rows_option{"--rows", "Also show row-buffer hit rates and read-queue latency"};
constexpr ListOption chosen_ranks_option{
    "--rank", "RANKS", "Count only these ranks, such as 0,4, to reduce counter multiplexing"};

DramRequest detailed_request_of(const Arguments& arguments) {
  DramRequest request{.ranks = arguments[chosen_ranks_option], .is_required = true};
  if (!request.ranks.empty()) request.detail = DramDetail::rank;
  request.sources = {DramSource::controllers, DramSource::resctrl, DramSource::estimate};
  request.with_groups = arguments.spelling(detail_option) == dram_levels.back();
  request.with_row_buffer = arguments.has(rows_option);
  if (const auto by = arguments[detail_option]) {
    request.detail = request.with_groups ? DramDetail::socket : *by;
  }
  if (request.with_row_buffer && request.detail >= DramDetail::rank) {
    throw bad_input("--rows is counted for whole channels, not for ranks or banks");
  }
  if (!request.ranks.empty() && request.detail < DramDetail::rank) {
    throw bad_input("--rank needs --by rank or --by bank");
  }
  return dram_request_of(arguments, request);
}

int run_mem(const Arguments& arguments, const Environment& environment) {
  Request request = request_of(arguments, environment);
  const DramRequest& dram = request.of<DramRequest>() = detailed_request_of(arguments);
  const Machine machine = machine_of(arguments, environment);
  FrameLayout layout{.subject = "DRAM traffic of the whole machine",
                     .sockets_only = dram.detail == DramDetail::socket,
                     .chosen_ranks = format_number_list(dram.ranks)};
  if (!arguments.command.empty()) layout.subject += " during " + quoted_command(arguments.command);
  return measure(
      {plan_of(machine, request),
       schedule_of(arguments, {usual_interval, std::chrono::seconds(10)})},
      layout, machine, arguments, environment,
      "'bytelane where -- COMMAND' tells whether a program is memory-bound, with no counters");
}

}  // namespace

Command mem_command() {
  return {.name = "mem",
          .summary = "Show DRAM traffic by socket, channel, rank or bank (by default for 10 s)",
          .example = "bytelane mem --by rank --rank 0,4 -- ./my_program",
          .options = listed(detail_option, rows_option, chosen_ranks_option, dram_options(),
                            sampling_options(), verdict_options(), output_options(), narrow_option),
          .takes_command = true,
          .run = run_mem};
}

}  // namespace bytelane::cli
