#include <algorithm>
#include <numeric>

#include "bytelane/dram_model.hpp"

namespace bytelane::model {
namespace {

struct LossWords {
  const char* name;
  const char* meaning;
};

constexpr std::array<LossWords, dram_loss_count> loss_words{{
    {"idle", "the channel had no request to serve"},
    {"CL", "the first data waits for the CAS latency"},
    {"command_bus", "another command was using the command bus"},
    {"tCCD_S", "the minimum gap between bursts"},
    {"tCCD_L", "the longer gap between bursts in one bank group"},
    {"rank_switch", "the bus passes to another rank"},
    {"read_to_write", "the bus turns around for writes"},
    {"tWTR", "a read waits for written data to settle"},
    {"tRCD", "a row opens, with no other work to hide it"},
    {"tRP", "a row closes for another, with no other work to hide it"},
    {"tWR", "a written row must recover before it closes"},
    {"tRRD_S", "the minimum gap between opening two rows"},
    {"tRRD_L", "the longer gap between opening rows in one bank group"},
    {"tFAW", "a rank may open only four rows in a window"},
    {"tRC", "a bank can open rows only so often"},
    {"refresh", "all rows close, the rank refreshes, rows reopen"},
}};

double share_of_bus(const DramResult& result, std::uint64_t clocks) {
  const std::uint64_t all =
      std::accumulate(result.lost_clocks.begin(), result.lost_clocks.end(), result.data_clocks);
  return static_cast<double>(clocks) / static_cast<double>(all);
}

}  // namespace

const char* name_of(DramLoss loss) { return loss_words.at(static_cast<std::size_t>(loss)).name; }

const char* meaning_of(DramLoss loss) {
  return loss_words.at(static_cast<std::size_t>(loss)).meaning;
}

const char* name_of(DramCommandKind kind) {
  static constexpr std::array names{"activate", "precharge",     "read",
                                    "write",    "precharge_all", "refresh"};
  return names.at(static_cast<std::size_t>(kind));
}

double DramResult::utilization() const { return share_of_bus(*this, data_clocks); }

double DramResult::lost_share(DramLoss loss) const {
  return share_of_bus(*this, lost_clocks.at(static_cast<std::size_t>(loss)));
}

double DramResult::row_hit_rate() const {
  return static_cast<double>(row_hits) / static_cast<double>(requests);
}

std::vector<DramLoss> DramResult::losses() const {
  std::vector<DramLoss> found;
  for (std::size_t loss = 0; loss < dram_loss_count; ++loss) {
    if (lost_clocks.at(loss) > 0) found.push_back(static_cast<DramLoss>(loss));
  }
  std::ranges::sort(found, std::greater{},
                    [&](DramLoss loss) { return std::pair(lost_share(loss), loss); });
  return found;
}

std::string DramResult::limited_by() const {
  return is_near_peak() ? "data_bus" : name_of(losses().at(0));
}

}  // namespace bytelane::model
