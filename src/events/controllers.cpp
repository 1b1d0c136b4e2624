#include "events/controllers.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "events/arm_cores.hpp"
#include "events/sysfs_events.hpp"

namespace bytelane {
namespace {

// A plain name stands for its family too: "uncore_imc" for "uncore_imc_3", and for nothing longer.
bool is_named_by(const ControllerTable& table, const std::string& pmu) {
  return std::ranges::any_of(table.pmus, [&](const std::string& pattern) {
    if (!is_glob(pattern)) return pmu == pattern || pmu_family(pmu) == pattern;
    return matches_glob(pattern, pmu) && !contains(pmu, "free_running");
  });
}

// ACPI, and some device trees, give every Arm core's PMU one name. The CPUs say which core it is.
bool is_core_of(const Machine& machine, const ControllerTable& table, const std::string& pmu) {
  if (!table.is_core || !pmu.starts_with("armv8_pmuv3")) return false;
  const auto ids = machine.arm_core_ids();
  return !ids.empty() && std::ranges::all_of(ids, [&](const auto& id) {
    const ArmCore* core = arm_core_with_id(id.second);
    return !machine.pmu(pmu).serves(id.first) || (core != nullptr && is_named_by(table, core->pmu));
  });
}

bool has_required_files(const Machine& machine, const ControllerTable& table,
                        const std::string& pmu) {
  const std::string path = Machine::pmu_path(pmu);
  if (!table.identifiers.empty() &&
      std::ranges::count(table.identifiers, machine.read(path + "/identifier").value_or("")) == 0) {
    return false;
  }
  const auto has_term = [&](const std::string& term) {
    return machine.read(path + "/format/" + term).has_value();
  };
  return std::ranges::all_of(table.terms, has_term) &&
         std::ranges::all_of(table.formats, [&](const auto& format) {
           return machine.read(path + "/format/" + format.first).value_or(format.second) ==
                  format.second;
         });
}

std::string with_channel(std::string event, std::string_view channel) {
  const auto at = event.find("{}");
  return at == std::string::npos ? event : event.replace(at, 2, channel);
}

std::string_view first_word_of(std::string_view event) { return split(event, ',').front(); }

bool is_alias(std::string_view word) {
  return !word.empty() && !contains(word, "=") && !parse_unsigned(split(word, '|').front());
}

bool has_aliases(const Machine& machine, const ControllerTable& table, const std::string& pmu) {
  const std::string channel = table.channels.empty() ? "" : table.channels.front();
  return std::ranges::all_of(std::array{&table.read, &table.write, &table.total}, [&](auto* sum) {
    return std::ranges::all_of(*sum, [&](const WeightedEvent& event) {
      const std::string text = with_channel(event.event, channel);
      if (!is_alias(first_word_of(text))) return true;
      const auto alias = find_alias(machine, pmu, first_word_of(text));
      return alias && (!table.takes_kernel_scale || alias->unit == "bytes");
    });
  });
}

bool counts_controllers(const ControllerTable& table) { return !table.is_core; }
bool counts_bytes(const ControllerTable& table) { return !table.is_core && table.gives_bytes(); }
bool counts_cores(const ControllerTable& table) { return table.is_core; }

std::optional<Controllers> first_that_fits(const Machine& machine,
                                           std::span<const ControllerTable> tables,
                                           bool (*is_wanted)(const ControllerTable&)) {
  for (const ControllerTable& table : tables) {
    if (!is_wanted(table) || (table.cpu && !table.cpu->matches(machine.cpu()))) continue;
    Controllers found{.table = &table};
    for (const std::string& name : machine.pmu_names()) {
      if ((is_named_by(table, name) || is_core_of(machine, table, name)) &&
          has_required_files(machine, table, name) && has_aliases(machine, table, name)) {
        found.instances.push_back(machine.pmu(name));
      }
    }
    if (!found.instances.empty()) return found;
  }
  return std::nullopt;
}

std::optional<BoundEvent> bind_event(const Machine& machine, const ControllerTable& table,
                                     const Pmu& pmu, const std::string& text) {
  BoundEvent bound{.code = {.type = pmu.type}, .scale = table.bytes_per_count.value_or(1)};
  const std::string_view first = first_word_of(text);
  if (!is_alias(first) && !contains(first, "=")) {
    for (const auto part : split(text, '|')) {
      const auto bits = parse_unsigned(part);
      if (!bits) throw bad_input("the table '{}' has the unreadable event '{}'", table.name, text);
      bound.code.config |= *bits;
    }
    return bound;
  }
  std::vector<Term> terms = parse_terms(text);
  if (is_alias(first)) {
    const auto alias = find_alias(machine, pmu.name, first);
    if (!alias) return std::nullopt;
    terms.erase(terms.begin());
    terms.insert(terms.begin(), alias->terms.begin(), alias->terms.end());
    bound.name = first;
    if (table.takes_kernel_scale) bound.scale = alias->scale;
  }
  bound.code = encode(machine, pmu, terms);
  return bound;
}

}  // namespace

std::optional<Controllers> find_controllers(const Machine& machine,
                                            std::span<const ControllerTable> users_tables) {
  if (auto found = first_that_fits(machine, users_tables, counts_controllers)) return found;
  if (auto found = first_that_fits(machine, controller_tables(), counts_bytes)) return found;
  if (auto found = first_that_fits(machine, fallback_tables(), counts_bytes)) return found;
  return first_that_fits(machine, controller_tables(), counts_controllers);
}

std::optional<Controllers> find_estimating_cores(const Machine& machine) {
  return first_that_fits(machine, fallback_tables(), counts_cores);
}

std::map<int, std::vector<int>> dies_by_socket(const Machine& machine, const Pmu& pmu) {
  std::vector<int> cpus = pmu.cpus;
  // Some Arm drivers have no cpumask, and take any CPU.
  if (pmu.kind == PmuKind::software) cpus = {machine.online_cpus().front()};
  if (cpus.empty()) {
    throw unavailable({fmt::format("{}/cpumask names no CPU", Machine::pmu_path(pmu.name))});
  }
  std::map<int, std::vector<int>> dies;
  for (std::size_t position = 0; position < cpus.size(); ++position) {
    const int cpu = cpus[position];
    // A plan shows no sockets, so a sysroot need not have the topology.
    const bool by_position = !machine.is_live() && !machine.find_socket(cpu);
    dies[by_position ? static_cast<int>(position) : machine.socket_of(cpu)].push_back(cpu);
  }
  return dies;
}

std::optional<double> ceiling_of(const ControllerTable& table, const BoundEvent& event) {
  if (!table.impossible_bytes_per_second) return std::nullopt;
  return *table.impossible_bytes_per_second / std::abs(event.scale);
}

std::optional<std::vector<BoundEvent>> bind_events(const Machine& machine,
                                                   const ControllerTable& table, const Pmu& pmu,
                                                   const EventSum& events,
                                                   std::string_view channel) {
  std::vector<BoundEvent> all;
  for (const WeightedEvent& event : events) {
    auto bound = bind_event(machine, table, pmu, with_channel(event.event, channel));
    if (!bound) return std::nullopt;
    bound->scale *= event.weight;
    all.push_back(std::move(*bound));
  }
  return all;
}

}  // namespace bytelane
