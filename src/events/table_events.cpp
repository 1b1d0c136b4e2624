#include "events/table_events.hpp"

#include "events/sysfs_events.hpp"

namespace bytelane {
namespace {

Definition definition_of(const TableEvent& event, const std::string& pmu) {
  return {event.name, event.description, pmu, {number_term("config", event.config)}};
}

void add_rank(std::vector<Definition>& definitions, const std::string& pmu, const RankEvents& ranks,
              int rank, bool reads) {
  const TableEvent& direction = reads ? ranks.read : ranks.write;
  const auto add = [&](const std::string& suffix, std::uint64_t banks, const std::string& where) {
    definitions.push_back(definition_of(
        {fmt::format("{}{}.{}", direction.name, rank, suffix), rank_config(direction, rank, banks),
         fmt::format("64-byte {} rank {}{}", reads ? "reads from" : "writes to", rank, where)},
        pmu));
  };
  add("ALLBANKS", ranks.all_banks, "");
  for (std::size_t bank = 0; bank < ranks.banks.size(); ++bank) {
    add(fmt::format("BANK{}", bank), ranks.banks[bank], fmt::format(", bank {}", bank));
  }
  for (std::size_t group = 0; group < ranks.bank_groups.size(); ++group) {
    add(fmt::format("BANKG{}", group), ranks.bank_groups[group],
        fmt::format(", bank group {}", group));
  }
}

}  // namespace

std::vector<Definition> controller_definitions(const ControllerTable& table) {
  std::vector<Definition> definitions;
  definitions.reserve(table.events.size());
  for (const auto& event : table.events) definitions.push_back(definition_of(event, table.pmu));
  if (!table.ranks) return definitions;
  for (const bool reads : {true, false}) {
    for (int rank = 0; rank < table.ranks->count; ++rank) {
      add_rank(definitions, table.pmu, *table.ranks, rank, reads);
    }
  }
  return definitions;
}

std::vector<Definition> core_definitions(const Machine& machine, std::string_view role) {
  std::vector<Definition> definitions;
  for (const auto& pmu : machine.core_pmus()) {
    const CoreTable* table = core_table_for(machine.cpu(), pmu.name);
    if (table == nullptr) continue;
    for (const auto& event : table->events) {
      if (!role.empty() && event.role != role) continue;
      // An Arm core opens any code and counts zero for one it lacks; sysfs lists those it has.
      if (table->cpu.vendor == arm_vendor && !find_alias(machine, pmu.name, event.name)) continue;
      definitions.push_back(definition_of(event, pmu.name));
    }
  }
  return definitions;
}

}  // namespace bytelane
