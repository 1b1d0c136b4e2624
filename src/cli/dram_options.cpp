#include "cli/dram_options.hpp"

#include "system/input_file.hpp"

namespace bytelane::cli {

std::vector<ControllerTable> controller_tables_of(const Arguments& arguments) {
  constexpr std::size_t most_controller_file_bytes = std::size_t{1} << 20U;
  std::vector<ControllerTable> tables;
  for (const auto& path : arguments[controller_file_option]) {
    InputFile file(path);
    std::ranges::move(
        parse_controller_file(file.name(), file.read_text(most_controller_file_bytes)),
        std::back_inserter(tables));
  }
  return tables;
}

DramRequest dram_request_of(const Arguments& arguments, DramRequest request) {
  request.stated_peak = arguments[peak_option];
  request.dimms_path = arguments[dimms_option];
  request.users_tables = controller_tables_of(arguments);
  if (const auto source = arguments[dram_source_option]) {
    request.sources = {*source};
    const bool is_fine = request.detail >= DramDetail::rank || request.with_row_buffer;
    if (is_fine && request.sources[0] != DramSource::controllers) {
      throw bad_input("only --dram-source controllers can count ranks, banks and rows");
    }
  }
  return request;
}

}  // namespace bytelane::cli
