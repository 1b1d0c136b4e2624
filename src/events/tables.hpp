#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/cpu_identity.hpp"

// The hardware tables of data/, parsed on first use. docs/hardware.md describes their fields.
namespace bytelane {

extern const std::string_view controllers_json;
extern const std::string_view cores_json;

// An empty list matches anything.
struct CpuMatch {
  std::string vendor;
  std::optional<int> family;
  std::vector<int> models;
  std::vector<int> steppings;

  [[nodiscard]] bool matches(const CpuIdentity& cpu) const;
};

struct TableEvent {
  std::string name;
  std::uint64_t config = 0;
  std::string description;
  std::string role;  // core events: "l2_requests", "llc_misses", ...
};

// A rank event's config is its direction's config plus the rank, with a choice of banks or-ed in.
struct RankEvents {
  int count = 0;
  TableEvent read;
  TableEvent write;
  std::uint64_t all_banks = 0;
  std::vector<std::uint64_t> banks;
  std::vector<std::uint64_t> bank_groups;
};

[[nodiscard]] inline std::uint64_t rank_config(const TableEvent& direction, int rank,
                                               std::uint64_t banks) {
  return (direction.config + static_cast<std::uint64_t>(rank)) | banks;
}

struct ControllerTable {
  std::string name;
  CpuMatch cpu;
  std::string checked;  // "hardware", "emulation" or "documents"
  std::string pmu;      // the family of its boxes
  std::string libpfm;
  int counters = 0;
  std::vector<std::uint64_t> read;  // the events that add up to a channel's reads
  std::vector<std::uint64_t> write;
  double bytes_per_count = 0;
  double impossible_bytes_per_second = 0;  // for one channel, with any DIMM
  std::optional<RankEvents> ranks;
  std::vector<TableEvent> events;
};

struct CoreTable {
  CpuMatch cpu;
  std::string pmu;  // empty = any core PMU
  std::vector<TableEvent> events;
};

[[nodiscard]] const std::vector<ControllerTable>& controller_tables();
// These two give null where no table fits.
[[nodiscard]] const ControllerTable* controller_table_for(const CpuIdentity& cpu);
[[nodiscard]] const CoreTable* core_table_for(const CpuIdentity& cpu, std::string_view pmu);
// libpfm's name for this CPU's core PMU; empty if it has none.
[[nodiscard]] std::string libpfm_core_name(const CpuIdentity& cpu);

}  // namespace bytelane
