#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "events/tables.hpp"

namespace bytelane {

// One entry of data/controllers.json or of a --controller-file. docs/hardware.md has the fields.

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

struct WeightedEvent {
  std::string event;  // "0x0304", "0x3800|{}" or "alias,term=1"; {} stands for the channel
  double weight = 1;  // times the table's bytes_per_count
};
using EventSum = std::vector<WeightedEvent>;

// Empty if the entry has no such key.
[[nodiscard]] EventSum event_sum_of(const nlohmann::json& entry, const char* key);

struct RowEvents {
  EventSum columns;  // none = the traffic's own events, in whose group the others fit
  EventSum activates;
  EventSum miss_precharges;
  EventSum queue_inserts;
  EventSum queue_occupancy;
  EventSum queue_clock;
  std::string unverified;
};

struct ControllerTable {
  std::string name;
  std::optional<CpuMatch> cpu;
  std::vector<std::string> pmus;               // patterns
  std::string pmu;                             // the family of the first
  std::vector<std::string> identifiers;        // one must be in the PMU's identifier file
  std::map<std::string, std::string> formats;  // what files in format/ must hold
  std::string checked;                         // "hardware", "emulation" or "documents"
  std::string unverified;                      // shown with every result
  std::string libpfm;
  int counters = 0;
  bool allows_groups = true;
  bool boxes_are_channels = true;  // each PMU instance is one 64-bit channel
  bool is_estimate = false;
  bool is_core = false;               // its PMUs are the cores', and are opened on every CPU
  std::vector<std::string> channels;  // where one PMU has several
  EventSum read;
  EventSum write;
  EventSum total;                         // where reads and writes cannot be told apart
  std::optional<double> bytes_per_count;  // none = unknown, or the kernel's scale
  bool takes_kernel_scale = false;
  std::optional<double> impossible_bytes_per_second;  // per event and PMU, with any DIMM
  std::optional<int> channels_per_socket;
  EventSum clock;  // weighted to transfers
  std::optional<RowEvents> rows;
  std::optional<RankEvents> ranks;
  std::vector<TableEvent> events;
  std::vector<std::string> terms;     // files that the PMU's format/ must have
  std::vector<std::string> hbm_pmus;  // of on-package memory, whose traffic these events miss

  [[nodiscard]] bool gives_bytes() const { return bytes_per_count || takes_kernel_scale; }
};

// Those for known chips, in the order in which they are tried.
[[nodiscard]] const std::vector<ControllerTable>& controller_tables();
// Those that rest on the kernel's aliases alone, or on core events.
[[nodiscard]] const std::vector<ControllerTable>& fallback_tables();
// The first that names this CPU, whether or not its PMUs are there; else null.
[[nodiscard]] const ControllerTable* controller_table_for(const CpuIdentity& cpu);
// Throws Error, naming the file and the entry.
[[nodiscard]] std::vector<ControllerTable> parse_controller_file(const std::string& name,
                                                                 std::string_view text);

}  // namespace bytelane
