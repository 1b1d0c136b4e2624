#include "sources/dram/saved_limits.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/json_input.hpp"
#include "system/input_file.hpp"
#include "system/memory.hpp"
#include "views/json.hpp"

namespace bytelane {
namespace {

constexpr int format_version = 1;
constexpr std::size_t most_limits_bytes = 1U << 20U;

SavedLimits identity_of(const Machine& machine) {
  // Rounded, since the kernel's own share changes a little with every boot.
  const auto bytes =
      meminfo_bytes(machine.read("/proc/meminfo").value_or(""), "MemTotal").value_or(0);
  return {describe(machine.cpu()), static_cast<int>(machine.online_cpus().size()),
          (bytes + (1U << 29U)) >> 30U};
}

bool holds_for(const SavedLimits& limits, const Machine& machine) {
  const SavedLimits now = identity_of(machine);
  return limits.cpu == now.cpu && limits.cpus == now.cpus &&
         limits.memory_gibibytes == now.memory_gibibytes;
}

SavedLimits limits_in(const nlohmann::json& file) {
  SavedLimits limits;
  limits.cpu = file.at("cpu");
  limits.cpus = file.at("cpus");
  limits.memory_gibibytes = file.at("memory_gibibytes");
  for (const auto& row : file.at("bandwidth")) {
    limits.by_kernel[row.at("kernel")] = {row.at("bytes_per_second"),
                                          row.at("bus_bytes_per_second"), row.at("measured_at")};
  }
  return limits;
}

}  // namespace

std::string limits_file_name(std::string host) {
  std::ranges::replace(host, '/', '_');
  return fmt::format("limits-{}.json", host);
}

std::string limits_path(const Machine& machine) {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && state[0] == '/';  // XDG ignores relative paths
  if (!has_state && (home == nullptr || home[0] == '\0')) {
    throw Error(ErrorKind::failed,
                "there is no folder for saved limits: set HOME or XDG_STATE_HOME");
  }
  return fmt::format(
      "{}/bytelane/{}", has_state ? state : std::string(home) + "/.local/state",
      limits_file_name(machine.read("/proc/sys/kernel/hostname").value_or("localhost")));
}

std::optional<SavedLimits> load_limits(const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) return std::nullopt;
  const std::string text = InputFile(path).read_text(most_limits_bytes);
  const auto damaged = [&](std::string_view cause) {
    return Error(ErrorKind::bad_input, fmt::format("{} is damaged: {}", path, cause),
                 "remove it, and run 'bytelane bench --save' again");
  };
  int version = 0;
  try {
    const auto file = parse_json(text);
    version = file.at("format_version");
    if (version <= format_version) return limits_in(file);
  } catch (const Json::exception& error) {
    throw damaged(cause_of(error));
  } catch (const Error& error) {
    throw damaged(error.what());
  }
  throw bad_input("{} has format version {}, and this bytelane reads only up to {}", path, version,
                  format_version);
}

std::optional<double> measured_limit(const Machine& machine, double SavedLimit::*rate) {
  const auto limits = load_limits(limits_path(machine));
  if (!limits || !holds_for(*limits, machine)) return std::nullopt;
  double highest = 0;
  for (const auto& entry : limits->by_kernel) highest = std::max(highest, entry.second.*rate);
  return highest > 0 ? std::optional(highest) : std::nullopt;
}

void save_limits(const std::string& path, const Machine& machine,
                 const std::map<std::string, SavedLimit>& by_kernel) {
  SavedLimits limits = identity_of(machine);
  if (const auto old = load_limits(path); old && holds_for(*old, machine)) {
    limits.by_kernel = old->by_kernel;
  }
  for (const auto& [kernel, limit] : by_kernel) limits.by_kernel[kernel] = limit;
  Json file{{"format_version", format_version},
            {"cpu", limits.cpu},
            {"cpus", limits.cpus},
            {"memory_gibibytes", limits.memory_gibibytes}};
  for (const auto& [kernel, limit] : limits.by_kernel) {
    file["bandwidth"].push_back({{"kernel", kernel},
                                 {"bytes_per_second", limit.bytes_per_second},
                                 {"bus_bytes_per_second", limit.bus_bytes_per_second},
                                 {"measured_at", limit.measured_at}});
  }
  replace_file(path, file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace bytelane
