#include "bytelane/dram_device.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/json_input.hpp"
#include "base/text.hpp"
#include "model/dram_presets.hpp"

namespace bytelane::model {
namespace {

using nlohmann::json;

// `Number` is const for a const device.
template <typename Number>
struct DeviceField {
  const char* name;
  Number* value;
  unsigned least = 1;
  unsigned most = 10'000;
  bool is_power_of_two = false;
};

template <typename Device>
auto fields_of(Device& device) {
  auto& timings = device.timings;
  return std::to_array<DeviceField<std::remove_reference_t<decltype((device.rows))>>>({
      {"megatransfers_per_second", &device.megatransfers_per_second, 100, 100'000},
      {"bus_bits", &device.bus_bits, 8, 128, true},
      {"chip_bits", &device.chip_bits, 4, 128, true},
      {"burst_length", &device.burst_length, 2, 32, true},
      {"bank_groups", &device.bank_groups, 1, 16, true},
      {"banks_per_group", &device.banks_per_group, 1, 16, true},
      {"rows", &device.rows, 2, 1U << 20U, true},
      {"columns", &device.columns, 2, 1U << 14U, true},
      {"CL", &timings.cl},
      {"CWL", &timings.cwl},
      {"tRCD", &timings.rcd},
      {"tRP", &timings.rp},
      {"tRAS", &timings.ras},
      {"tRTP", &timings.rtp},
      {"tWR", &timings.wr},
      {"tCCD_S", &timings.ccd_s},
      {"tCCD_L", &timings.ccd_l},
      {"tCCD_L_WR", &timings.ccd_l_write},
      {"tRRD_S", &timings.rrd_s},
      {"tRRD_L", &timings.rrd_l},
      {"tFAW", &timings.faw, 0},
      {"tWTR_S", &timings.wtr_s},
      {"tWTR_L", &timings.wtr_l},
      {"tREFI", &timings.refi, 100, 1'000'000},
      {"tRFC", &timings.rfc},
      {"read_to_write_gap", &timings.read_to_write_gap, 0},
      {"rank_gap", &timings.rank_gap, 0},
  });
}

std::string text_field(const json& value, const std::string& key) {
  if (!value.is_string()) throw bad_input("\"{}\" must be text, not {}", key, value.dump());
  return value.get<std::string>();
}

unsigned whole_field(const json& value, const std::string& key) {
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number >= 0 && number <= 1e9 && number == std::floor(number)) {
    return static_cast<unsigned>(number);
  }
  throw Error(ErrorKind::bad_input,
              fmt::format("\"{}\" must be a whole number, not {}", key, value.dump()),
              number > 0 && number < 1e9 ? "timings are in clocks, not nanoseconds" : "");
}

DramDevice with_fields(DramDevice device, const json& object) {
  const auto fields = fields_of(device);
  std::vector<std::string> known{"base", "name", "description"};
  for (const auto& field : fields) known.emplace_back(field.name);
  for (const auto& item : object.items()) {
    if (std::ranges::find(known, item.key()) != known.end()) continue;
    throw Error(ErrorKind::bad_input, fmt::format("unknown field \"{}\"", item.key()),
                item.key() == "tRC" ? "tRC is tRAS + tRP" : suggestion(item.key(), known));
  }
  for (const auto& field : fields) {
    if (object.contains(field.name)) {
      *field.value = whole_field(object[field.name], field.name);
    } else if (!object.contains("base")) {
      throw Error(ErrorKind::bad_input, fmt::format("\"{}\" is missing", field.name),
                  R"(or start from a preset: "base": "ddr4-2400")");
    }
  }
  if (object.contains("name")) device.name = text_field(object["name"], "name");
  if (object.contains("description")) {
    device.description = text_field(object["description"], "description");
  }
  check_dram_device(device);
  return device;
}

json flat_object(std::string_view text) {
  std::set<std::string> keys;
  const auto check = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > 1) throw bad_input("a device is one flat JSON object, with nothing nested");
    if (event == json::parse_event_t::key && !keys.insert(parsed.get<std::string>()).second) {
      throw bad_input("{} is given twice", parsed.dump());
    }
    return true;
  };
  json object = parse_json(text, check);
  if (!object.is_object()) throw bad_input("a device is a JSON object, in braces");
  return object;
}

}  // namespace

void check_dram_device(const DramDevice& device) {
  for (const auto& [name, value, least, most, is_power_of_two] : fields_of(device)) {
    if (*value < least || *value > most || (is_power_of_two && !std::has_single_bit(*value))) {
      throw bad_input("\"{}\" must be {}from {} to {}, not {}", name,
                      is_power_of_two ? "a power of two " : "", least, most, *value);
    }
  }
  const auto at_least = [](const char* name, unsigned value, const char* other, unsigned least) {
    if (value < least) {
      throw bad_input("\"{}\" is {}, but must be at least {} ({})", name, value, other, least);
    }
  };
  const DramTimings& timings = device.timings;
  at_least("bus_bits", device.bus_bits, "chip_bits", device.chip_bits);
  at_least("columns", device.columns, "burst_length", device.burst_length);
  at_least("tCCD_S", timings.ccd_s, "half of burst_length", device.burst_clocks());
  at_least("tCCD_L", timings.ccd_l, "tCCD_S", timings.ccd_s);
  at_least("tCCD_L_WR", timings.ccd_l_write, "tCCD_S", timings.ccd_s);
  at_least("tRRD_L", timings.rrd_l, "tRRD_S", timings.rrd_s);
  at_least("tWTR_L", timings.wtr_l, "tWTR_S", timings.wtr_s);
  at_least("tRAS", timings.ras, "tRCD", timings.rcd);
  // Or refresh could leave no time for requests.
  at_least("tREFI", timings.refi, "twice tRFC", 2 * timings.rfc);
}

const std::vector<DramDevice>& dram_presets() {
  static const auto presets = [] {
    const json data = json::parse(dram_presets_json);
    std::vector<DramDevice> devices;
    for (const auto& entry : data.at("devices")) devices.push_back(with_fields({}, entry));
    return devices;
  }();
  return presets;
}

const std::vector<PublishedMapping>& published_mappings() {
  static const auto mappings = [] {
    const json data = json::parse(dram_presets_json);
    std::vector<PublishedMapping> all;
    for (const auto& entry : data.at("mappings")) {
      const auto text = [&](const char* key) { return entry.value(key, ""); };
      all.push_back({text("name"), text("device"), text("bits"), text("source"), text("caveat")});
    }
    return all;
  }();
  return mappings;
}

const DramDevice& dram_preset(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& preset : dram_presets()) {
    if (equal_ignoring_case(preset.name, name)) return preset;
    names.push_back(preset.name);
  }
  throw Error(ErrorKind::bad_input, fmt::format("unknown device '{}'", name),
              fmt::format("the presets are {}", fmt::join(names, ", ")));
}

DramDevice parse_dram_device(std::string_view json_text) {
  if (json_text.size() > most_device_file_bytes) {
    throw bad_input("a device file has at most {} bytes", most_device_file_bytes);
  }
  const json object = flat_object(json_text);
  DramDevice device;
  if (object.contains("base")) device = dram_preset(text_field(object["base"], "base"));
  device.description = device.name.empty() ? "" : "based on " + device.name;
  device.name = "custom";
  return with_fields(std::move(device), object);
}

}  // namespace bytelane::model
