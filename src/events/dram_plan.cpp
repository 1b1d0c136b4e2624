#include "events/dram_plan.hpp"

#include <map>
#include <numeric>

#include "events/missing_controllers.hpp"
#include "events/tables.hpp"

namespace bytelane {
namespace {

// One box on one socket.
struct Channel {
  std::string name;
  const Pmu* pmu;
  int cpu;
};

std::map<int, std::vector<Channel>> channels_by_socket(const Machine& machine,
                                                       const std::vector<Pmu>& boxes) {
  std::map<int, std::vector<Channel>> sockets;
  for (const auto& box : boxes) {
    if (box.cpus.empty()) {
      throw unavailable({fmt::format("{}/cpumask names no CPU", Machine::pmu_path(box.name))});
    }
    std::map<int, std::vector<int>> dies;
    for (std::size_t position = 0; position < box.cpus.size(); ++position) {
      const int cpu = box.cpus[position];
      // A plan shows no sockets, so a sysroot need not have the topology.
      const bool by_position = !machine.is_live() && !machine.find_socket(cpu);
      dies[by_position ? static_cast<int>(position) : machine.socket_of(cpu)].push_back(cpu);
    }
    for (const auto& [socket, cpus] : dies) {
      for (std::size_t die = 0; die < cpus.size(); ++die) {
        const auto suffix = cpus.size() > 1 ? fmt::format(".die{}", die) : "";
        sockets[socket].push_back({box.name + suffix, &box, cpus[die]});
      }
    }
  }
  return sockets;
}

std::vector<int> chosen_ranks(const RankEvents& events, std::vector<int> ranks) {
  for (const int rank : ranks) {
    if (rank >= events.count) {
      throw bad_input("there is no rank {}: a channel has ranks 0-{}", rank, events.count - 1);
    }
  }
  if (ranks.empty()) {
    ranks.resize(static_cast<std::size_t>(events.count));
    std::iota(ranks.begin(), ranks.end(), 0);
  }
  return ranks;
}

// Builds the tree of rows: each counter is added to every row that is open above it.
class RowBuilder {
 public:
  RowBuilder(Plan& plan, const ControllerTable& table) : plan_(&plan), table_(&table) {}

  template <typename AddParts>
  void row(DramPlace place, bool partial, const AddParts& add_parts) {
    open_rows_.push_back(plan_->dram.size());
    plan_->dram.push_back({.place = std::move(place), .partial = partial});
    add_parts();
    open_rows_.pop_back();
  }

  void count_channel(const Channel& channel) {
    for (const auto config : table_->read) count(channel, "cas_count_read", config, true);
    for (const auto config : table_->write) count(channel, "cas_count_write", config, false);
    ++plan_->groups;
  }

  // Groups of two still get their turn when another user holds some of the counters.
  void count_banks(const Channel& channel, const RankEvents& events, int rank,
                   std::optional<std::size_t> bank) {
    const auto suffix =
        bank ? fmt::format("{}.BANK{}", rank, *bank) : fmt::format("{}.ALLBANKS", rank);
    const auto banks = bank ? events.banks[*bank] : events.all_banks;
    count(channel, events.read.name + suffix, rank_config(events.read, rank, banks), true);
    count(channel, events.write.name + suffix, rank_config(events.write, rank, banks), false);
    ++plan_->groups;
  }

 private:
  void count(const Channel& channel, std::string name, std::uint64_t config, bool is_read) {
    const std::size_t index = plan_->add(
        {.name = std::move(name),
         .pmu = channel.pmu->name,
         .code = {.type = channel.pmu->type, .config = config},
         .subject = Subject::cpu,
         .cpu = channel.cpu,
         .group = plan_->groups,
         .scale = table_->bytes_per_count,
         .most_counts_per_second = table_->impossible_bytes_per_second / table_->bytes_per_count});
    for (const std::size_t row : open_rows_) {
      (is_read ? plan_->dram[row].reads : plan_->dram[row].writes).push_back(index);
    }
  }

  Plan* plan_;
  const ControllerTable* table_;
  std::vector<std::size_t> open_rows_;
};

void add_rank(RowBuilder& rows, const Channel& channel, const RankEvents& events, DramPlace place,
              int rank, DramDetail detail) {
  place.rank = rank;
  rows.row(place, false, [&] {
    if (detail == DramDetail::rank) {
      rows.count_banks(channel, events, rank, std::nullopt);
      return;
    }
    for (std::size_t bank = 0; bank < events.banks.size(); ++bank) {
      place.bank = static_cast<int>(bank);
      rows.row(place, false, [&] { rows.count_banks(channel, events, rank, bank); });
    }
  });
}

std::optional<Reason> why_not(const Machine& machine, const ControllerTable* table, bool by_rank) {
  const auto reasons = why_no_memory_controllers(machine);
  // Only being a guest lies deeper than that: loading a driver would not bring rank events.
  const bool is_bare_guest = machine.cpu().under_hypervisor && !reasons.empty();
  if (by_rank && !is_bare_guest && (table == nullptr || !table->ranks)) {
    return Reason{describe(machine.cpu()) + " has no rank or bank events",
                  "only Intel servers from Ivy Bridge-EP to Cascade Lake publish them; use --by "
                  "channel"};
  }
  return reasons.empty() ? std::nullopt : std::optional(reasons.front());
}

}  // namespace

void add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request) {
  const ControllerTable* table = controller_table_for(machine.cpu());
  const bool by_rank = request.detail >= DramDetail::rank;
  if (auto reason = why_not(machine, table, by_rank); reason || table == nullptr) {
    plan.dram.push_back({.unavailable = std::move(reason)});
    return;
  }
  const RankEvents events = table->ranks.value_or(RankEvents{});
  const auto ranks = by_rank ? chosen_ranks(events, request.ranks) : std::vector<int>{};
  const bool partial = by_rank && std::ssize(ranks) < events.count;
  const auto boxes = machine.pmus_called(table->pmu);

  RowBuilder rows(plan, *table);
  const auto add_channel = [&](int socket, const Channel& channel) {
    const DramPlace place{.socket = socket, .channel = channel.name};
    rows.row(place, partial, [&] {
      if (!by_rank) rows.count_channel(channel);
      for (const int rank : ranks) add_rank(rows, channel, events, place, rank, request.detail);
    });
  };
  rows.row({}, partial, [&] {
    for (const auto& socket : channels_by_socket(machine, boxes)) {
      rows.row({.socket = socket.first}, partial, [&] {
        for (const auto& channel : socket.second) add_channel(socket.first, channel);
      });
    }
  });
}

void try_add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request) {
  try {
    add_dram_rows(plan, machine, request);
  } catch (const Error& error) {  // thrown before the first counter is added
    plan.dram = {{.unavailable = Reason{error.what(), error.fix()}}};
  }
}

std::string describe_controllers(const Machine& machine, const Plan& plan) {
  const ControllerTable& table = *controller_table_for(machine.cpu());
  const auto channels = std::ranges::count_if(
      plan.dram, [](const DramRowPlan& row) { return row.place.channel.has_value(); });
  return fmt::format("{}: {} channels, {} rank events (table checked: {})", table.name, channels,
                     table.ranks ? "with" : "no", table.checked);
}

}  // namespace bytelane
