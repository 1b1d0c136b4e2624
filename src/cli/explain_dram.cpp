#include <unistd.h>

#include <cerrno>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/explain.hpp"
#include "cli/output.hpp"
#include "system/input_file.hpp"
#include "views/explain/explain_reports.hpp"

namespace bytelane::cli {
namespace {

constexpr unsigned longest_timeline = 1000;
constexpr std::size_t trace_piece_bytes = 65536;

constexpr TextOption device_option{"--device", "NAME|FILE",
                                   "DRAM type: ddr3-1600, ddr4-2400 (the default), ddr4-3200, "
                                   "ddr5-4800, ddr5-6400, or a JSON file"};
constexpr TextOption mapping_option{"--mapping", "MAPPING",
                                    "Address mapping: row-first (the default), group-interleaved, "
                                    "xor-hashed, a real CPU's such as zen3-2rank, or your own"};
constexpr WholeOption<unsigned> channels_option{
    "--channels", "Number of channels, up to 32, such as 6 or 12; default: 1"};
constexpr WholeOption<unsigned> ranks_option{"--ranks",
                                             "Ranks per channel, a power of two; default: 1"};
constexpr TextOption pattern_option{
    "--pattern", "PATTERN",
    "Access pattern: sequential (the default), stride:BYTES, random or random:BYTES"};
constexpr WholeOption<unsigned> requests_option{
    "--requests", "Number of requests, each of one burst; default: 300000"};
constexpr WholeOption<unsigned> write_every_option{"--write-every",
                                                   "Make every Kth request a write", "K"};
constexpr InputOption trace_option{
    "--trace", "Read the requests from a Ramulator or DRAMsim3 trace, or from a list of addresses"};
constexpr WholeOption<unsigned> queue_option{
    "--queue", "Depth of the controller's read queue and of its write queue; default: 32"};
constexpr Flag no_refresh_option{"--no-refresh", "Do not model DRAM refresh"};
constexpr Flag no_remedies_option{"--no-remedies",
                                  "Do not search for changes that would raise the bandwidth"};
constexpr WholeOption<unsigned> timeline_option{"--timeline",
                                                "Draw the first N DRAM commands, bank by bank"};
constexpr AddressOption address_option{"ADDRESS", "", "A physical address, such as 0x1f40 or 8000"};
constexpr SizeOption followed_option{"--size", "Number of bytes to locate; default: 8"};

Options memory_options() { return {device_option, mapping_option, channels_option, ranks_option}; }

model::DramDevice device_named(const std::string& name, const Arguments& arguments) {
  for (const auto& preset : model::dram_presets()) {
    if (equal_ignoring_case(preset.name, name)) return preset;
  }
  const bool is_path = name == "-" || name.find_first_of("./") != std::string::npos ||
                       access(name.c_str(), F_OK) == 0;
  if (!is_path) return model::dram_preset(name);  // which lists the presets as it fails
  arguments.forbid_overwriting(name);
  InputFile file(name);
  const std::string text = file.read_text(model::most_device_file_bytes);
  try {
    return model::parse_dram_device(text);
  } catch (const Error& error) {
    throw located(file.name(), error);
  }
}

model::DramMemory memory_of(const Arguments& arguments) {
  model::DramChoice choice;
  choice.mapping = arguments[mapping_option].value_or(choice.mapping);
  if (const auto name = arguments[device_option]) choice.device = device_named(*name, arguments);
  choice.channels = arguments[channels_option];
  choice.ranks = arguments[ranks_option];
  return model::DramMemory(choice);
}

model::DramController controller_of(const Arguments& arguments) {
  model::DramController controller;
  controller.queue_depth = arguments[queue_option].value_or(controller.queue_depth);
  controller.refresh = !arguments.has(no_refresh_option);
  controller.commands_to_keep = arguments[timeline_option].value_or(0);
  if (controller.commands_to_keep > longest_timeline) {
    throw bad_input("--timeline draws at most {} commands", longest_timeline);
  }
  return controller;
}

model::DramPattern pattern_of(const Arguments& arguments) {
  auto pattern = model::parse_dram_pattern(arguments[pattern_option].value_or("sequential"));
  if (const auto requests = arguments[requests_option]) pattern.requests = *requests;
  pattern.write_every = arguments[write_every_option].value_or(0);
  return pattern;
}

model::DramExplanation explained_trace(const std::string& path, const model::DramMemory& memory,
                                       const model::DramController& controller,
                                       model::Remedies remedies) {
  InputFile file(path);
  bool has_begun = false;
  const auto next_piece = [&] {
    std::string piece(file.read(trace_piece_bytes));
    has_begun = true;
    return piece;
  };
  try {
    return model::explain_dram_trace(memory, controller, next_piece, remedies);
  } catch (const Error& error) {
    if (!has_begun) throw;
    throw located(file.name(), error);
  }
}

int run_explain_dram(const Arguments& arguments, const Environment& environment) {
  arguments.forbid_together(trace_option, {pattern_option, requests_option, write_every_option});
  const model::DramMemory memory = memory_of(arguments);
  const model::DramController controller = controller_of(arguments);
  const auto remedies =
      arguments.has(no_remedies_option) ? model::Remedies::skip : model::Remedies::try_all;
  const auto trace = arguments[trace_option];
  Output output(arguments, environment);
  output.finish(render(output.style(),
                       trace ? explained_trace(*trace, memory, controller, remedies)
                             : explain_dram(memory, controller, pattern_of(arguments), remedies)));
  return exit_status::done;
}

int run_explain_address(const Arguments& arguments, const Environment& environment) {
  const std::uint64_t address = arguments.required(address_option);
  const std::uint64_t size_bytes = arguments[followed_option].value_or(8);
  Output output(arguments, environment);
  output.finish(render(output.style(), explain_address(memory_of(arguments), address, size_bytes)));
  return exit_status::done;
}

}  // namespace

Command explain_dram_command() {
  return {.name = "explain dram",
          .summary = "Model why an access pattern gets only part of DRAM's peak",
          .example = "bytelane explain dram --pattern stride:128KiB --timeline 12",
          .options = listed(pattern_option, requests_option, write_every_option, trace_option,
                            queue_option, no_refresh_option, no_remedies_option, timeline_option,
                            memory_options(), output_options()),
          .run = run_explain_dram};
}

Command explain_address_command() {
  return {.name = "explain address",
          .summary = "Show the DRAM channel, bank, row and chips that hold an address",
          .example = "bytelane explain address 0x12345678 --mapping zen3-2rank",
          .options = listed(address_option, followed_option, memory_options(), output_options()),
          .run = run_explain_address};
}

}  // namespace bytelane::cli
