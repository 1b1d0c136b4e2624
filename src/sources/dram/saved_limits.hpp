#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "system/machine.hpp"

// The bandwidth limits that `bench --save` keeps. docs/bench.md describes the file.
namespace bytelane {

struct SavedLimit {
  double bytes_per_second = 0;
  double bus_bytes_per_second = 0;
  std::int64_t measured_at = 0;  // seconds since 1970
  bool operator==(const SavedLimit&) const = default;
};

struct SavedLimits {
  // The machine that was measured. The limits are ignored once its CPU or memory has changed.
  std::string cpu;
  int cpus = 0;
  std::uint64_t memory_gibibytes = 0;
  std::map<std::string, SavedLimit> by_kernel;
};

[[nodiscard]] std::string limits_file_name(std::string host);
// In the XDG state folder, by host name, since a cluster shares home folders.
[[nodiscard]] std::string limits_path(const Machine& machine);
// None if there is no file. Throws Error if it is damaged or from a newer bytelane.
[[nodiscard]] std::optional<SavedLimits> load_limits(const std::string& path);

// The highest such rate that was saved for the machine as it is now.
[[nodiscard]] std::optional<double> measured_limit(const Machine& machine,
                                                   double SavedLimit::*rate);
[[nodiscard]] inline std::optional<double> measured_bus_limit(const Machine& machine) {
  return measured_limit(machine, &SavedLimit::bus_bytes_per_second);
}
// Replaces the saved limits of these kernels and keeps the others. All or nothing.
void save_limits(const std::string& path, const Machine& machine,
                 const std::map<std::string, SavedLimit>& by_kernel);

}  // namespace bytelane
