#include "sources/dram/channel_plan.hpp"

#include <numeric>

namespace bytelane {
namespace {

// One PMU instance, or one of the channels that it counts, on one socket.
struct Channel {
  std::string name;
  const Pmu* pmu;
  int cpu;
  std::string selector;  // replaces {} in the table's events
};

std::map<int, std::vector<Channel>> channels_by_socket(const Machine& machine,
                                                       const Controllers& controllers) {
  const auto& selectors = controllers.table->channels;
  std::map<int, std::vector<Channel>> sockets;
  for (const Pmu& pmu : controllers.instances) {
    for (const auto& [socket, cpus] : dies_by_socket(machine, pmu)) {
      for (std::size_t die = 0; die < cpus.size(); ++die) {
        const auto name = pmu.name + (cpus.size() > 1 ? fmt::format(".die{}", die) : "");
        if (selectors.empty()) sockets[socket].push_back({name, &pmu, cpus[die]});
        for (std::size_t at = 0; at < selectors.size(); ++at) {
          sockets[socket].push_back(
              {fmt::format("{}.ch{}", name, at), &pmu, cpus[die], selectors[at]});
        }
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
  RowBuilder(Plan& plan, const Machine& machine, const ControllerTable& table)
      : plan_(&plan), machine_(&machine), table_(&table) {}

  template <typename AddParts>
  void row(DramPlace place, bool partial, const AddParts& add_parts) {
    open_rows_.push_back(dram_of(*plan_).rows.size());
    dram_of(*plan_).rows.push_back({.place = std::move(place), .partial = partial});
    add_parts();
    open_rows_.pop_back();
  }

  void count_channel(const Channel& channel, bool with_row_buffer) {
    const std::size_t first = plan_->counters.size();
    count(channel, "cas_count_read", table_->read, &DramRowPlan::reads, true);
    count(channel, "cas_count_write", table_->write, &DramRowPlan::writes, true);
    count(channel, "dram_traffic", table_->total, &DramRowPlan::unsplit, true);
    if (with_row_buffer && table_->rows) count_row_buffer(channel, *table_->rows, first);
    end_group();
  }

  // Groups of two still get their turn when another user holds some of the counters.
  void count_banks(const Channel& channel, const RankEvents& events, int rank,
                   std::optional<std::size_t> bank) {
    const auto suffix =
        bank ? fmt::format("{}.BANK{}", rank, *bank) : fmt::format("{}.ALLBANKS", rank);
    const auto banks = bank ? events.banks[*bank] : events.all_banks;
    for (const auto& [event, list] :
         {std::pair{&events.read, &DramRowPlan::reads}, {&events.write, &DramRowPlan::writes}}) {
      count(channel, event->name + suffix, {{std::to_string(rank_config(*event, rank, banks))}},
            list, true);
    }
    end_group();
  }

  // For the innermost open row alone.
  void count_clock(const Channel& channel) {
    if (table_->clock.empty()) return;
    const std::size_t index = add(channel, "clockticks", bound(channel, table_->clock).at(0));
    plan_->counters[index].scale = table_->clock.front().weight;
    dram_of(*plan_).rows[open_rows_.back()].transfers = {index};
    end_group();
  }

 private:
  using List = std::vector<std::size_t> DramRowPlan::*;

  [[nodiscard]] std::vector<BoundEvent> bound(const Channel& channel,
                                              const EventSum& events) const {
    auto all = bind_events(*machine_, *table_, *channel.pmu, events, channel.selector);
    if (!all) throw unavailable({channel.name + " lacks an event of the table " + table_->name});
    return std::move(*all);
  }

  // The events of a quotient share a group, or multiplexing would take them at different times.
  void count_row_buffer(const Channel& channel, const RowEvents& events,
                        std::size_t first_traffic) {
    if (events.columns.empty()) {
      for (std::size_t index = first_traffic; index < plan_->counters.size(); ++index) {
        enter(index, &DramRowPlan::columns);
      }
    } else {
      end_group();
      count(channel, "columns", events.columns, &DramRowPlan::columns);
    }
    count(channel, "activates", events.activates, &DramRowPlan::activates);
    count(channel, "miss_precharges", events.miss_precharges, &DramRowPlan::miss_precharges);
    end_group();
    count(channel, "queue_inserts", events.queue_inserts, &DramRowPlan::queue_inserts);
    count(channel, "queue_occupancy", events.queue_occupancy, &DramRowPlan::queue_occupancy);
    count(channel, "queue_clock", events.queue_clock, &DramRowPlan::queue_clocks);
  }

  void count(const Channel& channel, const std::string& name, const EventSum& events, List list,
             bool is_traffic = false) {
    for (const BoundEvent& event : bound(channel, events)) {
      const std::size_t index = add(channel, name, event);
      if (is_traffic) plan_->counters[index].most_counts_per_second = ceiling_of(*table_, event);
      enter(index, list);
      if (!table_->allows_groups) end_group();
    }
  }

  std::size_t add(const Channel& channel, const std::string& name, const BoundEvent& event) {
    return plan_->add({.name = event.name.empty() ? name : event.name,
                       .pmu = channel.pmu->name,
                       .code = event.code,
                       .subject = Subject::cpu,
                       .cpu = channel.cpu,
                       .group = plan_->groups,
                       .scale = event.scale});
  }

  void enter(std::size_t index, List list) {
    for (const std::size_t row : open_rows_) (dram_of(*plan_).rows[row].*list).push_back(index);
  }

  void end_group() {
    if (plan_->counters.back().group == plan_->groups) ++plan_->groups;
  }

  Plan* plan_;
  const Machine* machine_;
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

}  // namespace

void add_channel_rows(Plan& plan, const Machine& machine, const Controllers& controllers,
                      const DramRequest& request) {
  const ControllerTable& table = *controllers.table;
  const bool by_rank = request.detail >= DramDetail::rank;
  const RankEvents events = table.ranks.value_or(RankEvents{});
  const auto ranks = by_rank ? chosen_ranks(events, request.ranks) : std::vector<int>{};
  const bool partial = by_rank && std::ssize(ranks) < events.count;
  const auto sockets = channels_by_socket(machine, controllers);

  RowBuilder rows(plan, machine, table);
  const auto add_channel = [&](int socket, const Channel& channel) {
    const DramPlace place{.socket = socket, .channel = channel.name};
    rows.row(place, partial, [&] {
      if (!by_rank) rows.count_channel(channel, request.with_row_buffer);
      for (const int rank : ranks) add_rank(rows, channel, events, place, rank, request.detail);
    });
  };
  rows.row({}, partial, [&] {
    for (const auto& socket : sockets) {
      rows.row({.socket = socket.first}, partial, [&] {
        for (const auto& channel : socket.second) add_channel(socket.first, channel);
        if (request.with_clock) rows.count_clock(socket.second.front());
      });
    }
  });
  if (request.with_row_buffer && table.rows && !table.rows->unverified.empty()) {
    plan.findings.push_back({"unverified", Severity::note, "--rows", table.rows->unverified});
  }
}

}  // namespace bytelane
