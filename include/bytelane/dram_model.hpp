#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "bytelane/dram_mapping.hpp"

// A command-level model of DRAM behind an open-row controller. It has no cache: every request
// moves one burst, and the next is offered as soon as there is room for it.
namespace bytelane::model {

struct DramRequest {
  std::uint64_t address = 0;
  bool is_write = false;
#if __cplusplus >= 202002L
  bool operator==(const DramRequest&) const = default;
#endif
};

struct DramController {
  unsigned queue_depth = 32;  // for reads, and again for writes, on each channel; up to 1,024
  bool refresh = true;
  std::size_t commands_to_keep = 0;  // the first ones, for DramResult::commands
};

enum class DramCommandKind : std::uint8_t {
  activate,
  precharge,
  read,
  write,
  precharge_all,  // of a rank, as refresh is
  refresh,
};
[[nodiscard]] const char* name_of(DramCommandKind kind);

struct DramCommand {
  std::uint64_t clock = 0;
  DramCommandKind kind = DramCommandKind::activate;
  DramLocation location;  // zero in the levels that the command does not name
};

// Why the data bus stood still. If two timing constraints end on the same clock, the one later in
// this list is blamed.
enum class DramLoss : std::uint8_t {
  idle,
  cas_latency,
  command_bus,
  ccd_s,
  ccd_l,
  rank_switch,
  read_to_write,
  write_to_read,
  rcd,
  rp,
  write_recovery,
  rrd_s,
  rrd_l,
  faw,
  rc,
  refresh,
};
inline constexpr std::size_t dram_loss_count = static_cast<std::size_t>(DramLoss::refresh) + 1;
[[nodiscard]] const char* name_of(DramLoss loss);  // "tFAW"
[[nodiscard]] const char* meaning_of(DramLoss loss);

struct BankUse {
  DramLocation location;
  std::uint64_t requests = 0;
  std::uint64_t row_hits = 0;
};

struct DramResult {
  std::uint64_t requests = 0;
  std::uint64_t writes = 0;
  std::uint64_t row_hits = 0;          // served from a row that another request opened
  std::uint64_t wrapped_requests = 0;  // with an address past the capacity
  std::uint64_t clocks = 0;            // until the last burst ends
  // Summed over the channels. Together they are exactly `clocks` for each channel.
  std::uint64_t data_clocks = 0;
  std::array<std::uint64_t, dram_loss_count> lost_clocks{};
  double peak_bytes_per_second = 0;
  std::vector<BankUse> banks;
  std::vector<DramCommand> commands;

  [[nodiscard]] double utilization() const;
  [[nodiscard]] double lost_share(DramLoss loss) const;
  [[nodiscard]] double row_hit_rate() const;
  [[nodiscard]] double bytes_per_second() const { return utilization() * peak_bytes_per_second; }
  // Those that cost any clock, the largest first.
  [[nodiscard]] std::vector<DramLoss> losses() const;
  [[nodiscard]] bool is_near_peak() const { return utilization() >= 0.9; }
  // "data_bus" near the peak, else the name of the largest loss.
  [[nodiscard]] std::string limited_by() const;
};

// Takes requests one by one, in constant memory.
class DramSimulation {
 public:
  explicit DramSimulation(const DramMemory& memory, const DramController& controller = {});
  DramSimulation(DramSimulation&& other) noexcept;
  DramSimulation& operator=(DramSimulation&& other) noexcept;
  ~DramSimulation();

  void add(const DramRequest& request);
  // The result if no more came; more may be added afterwards. Throws Error if none came at all.
  [[nodiscard]] DramResult result() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bytelane::model
