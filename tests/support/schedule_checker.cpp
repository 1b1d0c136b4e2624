#include "support/schedule_checker.hpp"

#include <algorithm>
#include <map>

namespace bytelane::test {
namespace {

using model::DramCommand;
using model::DramDevice;
using Kind = model::DramCommandKind;

bool moves_data(const DramCommand& command) {
  return command.kind == Kind::read || command.kind == Kind::write;
}

bool closes_rows(const DramCommand& command) {
  return command.kind == Kind::precharge || command.kind == Kind::precharge_all;
}

std::uint64_t data_start(const DramDevice& device, const DramCommand& command) {
  return command.clock + (command.kind == Kind::read ? device.timings.cl : device.timings.cwl);
}

std::uint64_t data_end(const DramDevice& device, const DramCommand& command) {
  return data_start(device, command) + (device.burst_length / 2);
}

const char* broken_on_bus(const DramDevice& device, const DramCommand& first,
                          const DramCommand& second) {
  const auto& t = device.timings;
  const std::uint64_t end = data_end(device, first);
  const std::uint64_t start = data_start(device, second);
  const bool turns_to_read = first.kind == Kind::write && second.kind == Kind::read;
  const bool turns_to_write = first.kind == Kind::read && second.kind == Kind::write;
  if (start < end) return "two bursts overlap";
  if (turns_to_write && start < end + t.read_to_write_gap) return "read to write";
  if (first.location.rank != second.location.rank) {
    return start < end + t.rank_gap ? "rank switch" : nullptr;
  }
  const bool one_group = first.location.group == second.location.group;
  if (turns_to_read && second.clock < end + (one_group ? t.wtr_l : t.wtr_s)) return "tWTR";
  const unsigned within_group = first.kind == Kind::write ? t.ccd_l_write : t.ccd_l;
  const std::uint64_t gap = second.clock - first.clock;
  return first.kind == second.kind && gap < (one_group ? within_group : t.ccd_s) ? "tCCD" : nullptr;
}

const char* broken_in_bank(const DramDevice& device, const DramCommand& first,
                           const DramCommand& second) {
  const auto& t = device.timings;
  const std::uint64_t gap = second.clock - first.clock;
  const bool needs_closed_bank = second.kind == Kind::activate || second.kind == Kind::refresh;
  if (first.kind == Kind::refresh && gap < t.rfc) return "tRFC";
  if (closes_rows(first) && needs_closed_bank && gap < t.rp) return "tRP";
  if (first.kind == Kind::activate) {
    if (moves_data(second) && gap < t.rcd) return "tRCD";
    if (closes_rows(second) && gap < t.ras) return "tRAS";
    if (needs_closed_bank && gap < t.ras + t.rp) return "tRC";
  }
  if (!closes_rows(second)) return nullptr;
  if (first.kind == Kind::read && gap < t.rtp) return "tRTP";
  return first.kind == Kind::write && second.clock < data_end(device, first) + t.wr ? "tWR"
                                                                                    : nullptr;
}

const char* broken_by_pair(const DramDevice& device, const DramCommand& first,
                           const DramCommand& second) {
  if (first.clock >= second.clock) return "one command a clock";
  if (moves_data(first) && moves_data(second)) return broken_on_bus(device, first, second);
  if (first.location.rank != second.location.rank) return nullptr;
  const bool one_group = first.location.group == second.location.group;
  if (first.kind == Kind::activate && second.kind == Kind::activate &&
      second.clock - first.clock < (one_group ? device.timings.rrd_l : device.timings.rrd_s)) {
    return "tRRD";
  }
  const bool whole_rank = std::max(first.kind, second.kind) >= Kind::precharge_all;
  const bool one_bank = one_group && first.location.bank == second.location.bank;
  return whole_rank || one_bank ? broken_in_bank(device, first, second) : nullptr;
}

struct CheckedRank {
  std::map<std::pair<unsigned, unsigned>, unsigned> open_rows;
  std::vector<std::uint64_t> activate_clocks;

  const char* take(const DramDevice& device, const DramCommand& command) {
    const std::pair bank{command.location.group, command.location.bank};
    if (command.kind == Kind::activate) {
      const std::size_t before = activate_clocks.size();
      activate_clocks.push_back(command.clock);
      if (before >= 4 && command.clock < activate_clocks[before - 4] + device.timings.faw) {
        return "tFAW";
      }
      return open_rows.emplace(bank, command.location.row).second ? nullptr : "bank is open";
    }
    if (command.kind == Kind::precharge) return open_rows.erase(bank) == 1 ? nullptr : "not open";
    if (command.kind == Kind::precharge_all) open_rows.clear();
    if (!moves_data(command)) return open_rows.empty() ? nullptr : "refresh with an open row";
    const auto open = open_rows.find(bank);
    return open != open_rows.end() && open->second == command.location.row ? nullptr : "wrong row";
  }
};

}  // namespace

std::string broken_rule(const DramDevice& device, const std::vector<DramCommand>& commands) {
  const auto& t = device.timings;
  // No rule spans more.
  const unsigned reach_clocks = std::max(
      t.rfc, t.cl + t.cwl + device.burst_length + t.wr + t.ras + t.rp + t.wtr_l + t.ccd_l_write);
  std::map<std::pair<unsigned, unsigned>, CheckedRank> ranks;
  std::map<unsigned, std::vector<DramCommand>> channels;
  for (const DramCommand& command : commands) {
    const auto& at = command.location;
    const char* broken = ranks[{at.channel, at.rank}].take(device, command);
    auto& earlier = channels[at.channel];
    for (std::size_t back = earlier.size(); broken == nullptr && back-- > 0;) {
      if (earlier[back].clock + reach_clocks < command.clock) break;
      broken = broken_by_pair(device, earlier[back], command);
    }
    if (broken != nullptr) return broken + (" at clock " + std::to_string(command.clock));
    earlier.push_back(command);
  }
  return {};
}

}  // namespace bytelane::test
