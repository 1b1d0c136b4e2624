#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/explain.hpp"
#include "cli/output.hpp"
#include "model/cuda_access.hpp"
#include "views/explain/explain_reports.hpp"

namespace bytelane::cli {
namespace {

constexpr TextOption index_option{
    "--index", "EXPR",
    "The element that lane t accesses, in C ('t*32') or in CUDA: 'tile[threadIdx.x][threadIdx.y]'"};
constexpr TextsOption addresses_option{
    "--addresses", "LIST", "The byte address of each of the 32 lanes; - for an inactive lane",
    Repeats::values};
constexpr TextOption tile_option{"--tile", "ROWSxCOLS",
                                 "The shared array, such as 32x32 or 'float tile[32][33]'; without "
                                 "--index, both row and column accesses are checked"};
constexpr TextOption block_option{
    "--block", "SHAPE", "Shape of the thread block, such as 32x8; default: one warp of 32x1"};
constexpr WholeOption<unsigned> width_option{
    "--width", "Element size: 1, 2, 4 (the default), 8 or 16", "BYTES"};
constexpr TextOption active_option{"--active", "EXPR",
                                   "Include only the lanes t for which EXPR is not 0"};
constexpr Flag store_option{"--store", "Model a store instead of a load"};

model::SharedArray array_of(const std::string& text) {
  if (contains(text, "[")) return model::parse_shared_array(text);
  const std::string lowered = lower_case(text);
  const auto sides = split(lowered, 'x');
  const int rows = parse_int(sides.front()).value_or(0);
  const int columns = parse_int(sides.back()).value_or(0);
  if (sides.size() != 2 || rows < 1 || columns < 1) {
    throw bad_input("--tile takes ROWSxCOLS, such as 32x32, of at most 65536 elements, not '{}'",
                    text);
  }
  return {"tile", {static_cast<unsigned>(rows), static_cast<unsigned>(columns)}};
}

bool is_written_for_cuda(const std::string& text) {
  return std::ranges::any_of(std::array{"[", "threadIdx", "blockDim", "warpSize"},
                             [&](const char* word) { return contains(text, word); });
}

model::BankExplanation explained_banks(const Arguments& arguments) {
  arguments.forbid_together(index_option, {addresses_option});
  arguments.forbid_together(addresses_option, {tile_option, block_option});
  const auto index = arguments[index_option];
  const std::string active = arguments[active_option].value_or("1");
  std::optional<model::SharedArray> array;
  if (const auto text = arguments[tile_option]) array = array_of(*text);
  const unsigned width_bytes =
      arguments[width_option].value_or(array ? array->width_bytes.value_or(4) : 4);
  if (array && array->width_bytes.value_or(width_bytes) != width_bytes)
    throw bad_input("--width does not match the array's element type");
  if (index && (array || arguments.has(block_option) || is_written_for_cuda(*index + active))) {
    for (const char* name : {"blockDim", "threadIdx.y", "threadIdx.z"}) {
      if (!arguments.has(block_option) && contains(*index + active, name))
        throw bad_input("{} needs the shape of the block, such as --block 32x8", name);
    }
    return model::explain_block({*index, active,
                                 model::parse_block_shape(arguments[block_option].value_or("32")),
                                 array, width_bytes, arguments.has(store_option)});
  }
  if (array) {
    arguments.forbid_together(tile_option, {active_option, block_option});
    if (array->extents.size() != 2)
      throw bad_input("without --index, the tile must have two dimensions");
    return model::explain_tile(
        {array->extents[0], array->extents[1], width_bytes, arguments.has(store_option)});
  }
  if (!index && !arguments.has(addresses_option)) {
    throw Error(ErrorKind::bad_input, "explain banks needs --index, --addresses or --tile",
                "for example: bytelane explain banks --index 't*32'");
  }
  const std::string addresses = fmt::to_string(fmt::join(arguments[addresses_option], " "));
  model::WarpAccess access = index ? model::warp_access(*index, width_bytes, active)
                                   : model::parse_warp_addresses(addresses, width_bytes, active);
  access.is_store = arguments.has(store_option);
  return model::explain_banks(access, index.value_or(""));
}

int run_explain_banks(const Arguments& arguments, const Environment& environment) {
  Output output(arguments, environment);
  output.finish(render(output.style(), explained_banks(arguments)));
  return exit_status::done;
}

}  // namespace

Command explain_banks_command() {
  return {.name = "explain banks",
          .summary = "Model a GPU's shared-memory bank conflicts, and search for the fix",
          .example = "bytelane explain banks --index 't*32'",
          .options = listed(index_option, addresses_option, tile_option, block_option, width_option,
                            active_option, store_option, output_options()),
          .run = run_explain_banks};
}

}  // namespace bytelane::cli
