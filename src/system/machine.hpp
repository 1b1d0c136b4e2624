#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/machine_facts.hpp"
#include "system/cpu_identity.hpp"
#include "system/kernel.hpp"

namespace bytelane {

enum class PmuKind : std::uint8_t {
  software,  // follows a thread or a CPU and has no counters to share
  core,
  uncore,  // belongs to a socket or a part of one
};

struct Pmu {
  std::string name;
  std::uint32_t type = 0;
  PmuKind kind = PmuKind::software;
  // Core: the CPUs that have it (empty = all). Uncore: the CPUs to open it on.
  std::vector<int> cpus;

  [[nodiscard]] bool serves(int cpu) const;
};

// "uncore_imc" for "uncore_imc_3": the name that stands for all instances of a PMU.
[[nodiscard]] std::string_view pmu_family(std::string_view pmu_name);

// Early Arm kernels write "ARMv7 Cortex-A7", which no event list can hold, for "armv7_cortex_a7".
[[nodiscard]] std::string plain_pmu_name(std::string_view pmu_name);

// A machine as /sys and /proc describe it. Files are read when first needed, since a large server
// has hundreds of PMUs and most commands need one.
class Machine {
 public:
  explicit Machine(const Kernel& kernel, std::string sysroot = {});

  // False under a sysroot: the files then describe another machine, and nothing may be opened.
  [[nodiscard]] bool is_live() const { return sysroot_.empty(); }
  // A small file's text, trimmed.
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read_bytes(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read_bytes(const std::string& path,
                                                      std::size_t most_bytes) const;
  [[nodiscard]] std::optional<int> read_int(const std::string& path) const;
  // In natural order; empty where there is no such directory.
  [[nodiscard]] std::vector<std::string> list(const std::string& path) const;
  [[nodiscard]] bool has_directory(const std::string& path) const;

  [[nodiscard]] const CpuIdentity& cpu() const;
  // For each Arm CPU its implementer and part, as Arm's event files write them: 0x41c07.
  [[nodiscard]] std::map<int, std::uint64_t> arm_core_ids() const;
  [[nodiscard]] const std::vector<int>& online_cpus() const;
  [[nodiscard]] std::optional<int> find_socket(int cpu) const;
  [[nodiscard]] int socket_of(int cpu) const;

  [[nodiscard]] const std::vector<std::string>& pmu_names() const;
  [[nodiscard]] const Pmu& pmu(const std::string& name) const;
  [[nodiscard]] std::vector<Pmu> core_pmus() const;
  // The PMU of that name, or else all instances of that family.
  [[nodiscard]] std::vector<Pmu> pmus_called(std::string_view name) const;
  [[nodiscard]] static std::string pmu_path(std::string_view name);

 private:
  [[nodiscard]] std::optional<std::vector<int>> read_cpu_list(const std::string& path) const;
  [[nodiscard]] Pmu read_pmu(const std::string& name) const;

  const Kernel* kernel_;
  std::string sysroot_;
  mutable std::optional<CpuIdentity> cpu_;
  mutable std::optional<std::vector<int>> online_cpus_;
  mutable std::optional<std::vector<std::string>> pmu_names_;
  mutable std::map<std::string, Pmu> pmus_;
  mutable std::map<int, int> sockets_;
};

[[nodiscard]] MachineFacts facts_of(const Machine& machine);

}  // namespace bytelane
