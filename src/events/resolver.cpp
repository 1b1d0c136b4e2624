#include "events/resolver.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "events/arm_cores.hpp"
#include "events/libpfm.hpp"
#include "events/pmu_selection.hpp"
#include "events/sysfs_events.hpp"
#include "events/table_events.hpp"

namespace bytelane {
namespace {

constexpr std::array tracepoint_roots{"/sys/kernel/tracing/events",
                                      "/sys/kernel/debug/tracing/events"};

// Intel writes EVENT.MASK, perf event.mask and libpfm EVENT:MASK.
std::string lookup_key(std::string_view name) {
  std::string key = lower_case(name);
  std::ranges::replace(key, ':', '.');
  return key;
}

std::optional<std::uint64_t> raw_code(std::string_view name) {
  return name.starts_with('r') ? parse_hex(name.substr(1)) : std::nullopt;
}

// Without a PMU in sysfs the kernel is asked all the same; its refusal is explained later.
std::vector<Pmu> core_pmus_or_default(const Machine& machine) {
  auto pmus = machine.core_pmus();
  if (pmus.empty()) pmus.push_back({.name = "cpu", .type = PERF_TYPE_RAW, .kind = PmuKind::core});
  return pmus;
}

// A generic code goes to one kind of core only, unless it names its PMU in the upper bits. Arm's
// driver takes that only from Linux 6.6 on, so there the PMU's own name for the event comes first.
EventCode generic_code(const Machine& machine, const Pmu& pmu, const GenericEvent& generic,
                       bool several_kinds) {
  if (!several_kinds) return {.type = generic.type, .config = generic.config};
  auto alias = find_alias(machine, pmu.name, generic.arm_alias);
  // Apple's driver lists cycles and instructions by perf's names.
  if (!alias && pmu.name.starts_with("apple_")) alias = find_alias(machine, pmu.name, generic.name);
  if (alias) return encode(machine, pmu, alias->terms);
  return {.type = generic.type, .config = generic.config | (std::uint64_t{pmu.type} << 32U)};
}

std::optional<ResolvedEvent> tracepoint(const Machine& machine, const std::string& name) {
  const auto parts = split(name, ':');
  if (parts.size() != 2) return std::nullopt;
  for (const char* root : tracepoint_roots) {
    const auto path = fmt::format("{}/{}/{}/id", root, parts[0], parts[1]);
    if (const auto id = parse_unsigned(machine.read(path).value_or(""))) {
      const Pmu pmu{.name = "tracepoint", .type = PERF_TYPE_TRACEPOINT};
      return ResolvedEvent{.bindings = {{pmu, {.type = pmu.type, .config = *id}}}};
    }
  }
  return std::nullopt;
}

// Where tracefs is closed to us, a name of that shape cannot be called a mistake.
std::optional<ResolvedEvent> hidden_tracepoint(const Machine& machine, const std::string& name) {
  const auto parts = split(name, ':');
  const auto is_readable = [&](const char* root) { return machine.has_directory(root); };
  if (parts.size() != 2 || (parts[1].size() <= 3 && !is_glob(name)) || name != lower_case(name) ||
      std::ranges::any_of(tracepoint_roots, is_readable)) {
    return std::nullopt;
  }
  return ResolvedEvent{
      .unavailable = Reason{"tracepoints cannot be looked up: /sys/kernel/tracing is not readable",
                            "run bytelane with sudo, with tracefs mounted"}};
}

// An event that is unavailable because its PMU is missing, or else for the reason given.
ResolvedEvent unavailable_on(const Machine& machine, const std::string& pmu, Reason otherwise) {
  return {.unavailable = why_no_pmu(machine, pmu).value_or(std::move(otherwise))};
}

// A name from another CPU's controller table is no typing mistake.
std::optional<ResolvedEvent> event_of_other_controller(const Machine& machine,
                                                       const std::string& name) {
  const std::string key = lookup_key(name);
  const auto has_name = [&](const ControllerTable& table) {
    return std::ranges::any_of(controller_definitions(table), [&](const Definition& definition) {
      return lookup_key(definition.name) == key;
    });
  };
  const auto table = std::ranges::find_if(controller_tables(), has_name);
  if (table == controller_tables().end()) return std::nullopt;
  return unavailable_on(machine, table->pmu,
                        {"no such event is known for " + describe(machine.cpu()),
                         "if the vendor's event file has it, pass --event-file"});
}

// Nor is an Arm event on a board whose PMU is missing, or lacks it.
std::optional<ResolvedEvent> event_of_other_arm_core(const Machine& machine,
                                                     const std::string& name) {
  if (machine.cpu().vendor != arm_vendor || common_arm_event(name) == nullptr) return std::nullopt;
  return unavailable_on(machine, "", {"this core's PMU does not list the event"});
}

}  // namespace

Resolver::Resolver(const Machine& machine, std::vector<Definition> from_files)
    : machine_(&machine), from_files_(std::move(from_files)) {}

ResolvedEvent Resolver::resolve(const EventSpec& spec) const {
  ResolvedEvent event;
  if (spec.pmu.empty()) {
    auto found = from_name(spec.name);
    if (!found) found = hidden_tracepoint(*machine_, spec.name);
    if (!found) throw unknown_event(spec.name);
    event = std::move(*found);
  } else if (const auto pmus = select_pmus(*machine_, spec.pmu); !pmus.empty()) {
    event = from_terms(pmus, spec.terms);
    event.names_its_pmu = true;
  } else {
    const bool is_arm_core = is_arm_core_pmu(spec.pmu) && machine_->cpu().vendor == arm_vendor;
    event.unavailable = why_no_pmu(*machine_, is_arm_core ? "" : spec.pmu);
    if (!event.unavailable) throw unknown_pmu(*machine_, spec.pmu);
  }
  event.label = spec.label;
  for (auto& binding : event.bindings) binding.code.exclude = exclusions_of(spec.modifiers);
  return event;
}

ResolvedEvent Resolver::resolve(const std::string& one_event) const {
  return resolve(parse_events(one_event).front().front());
}

ResolvedEvent Resolver::resolve_role(std::string_view role, std::string label) const {
  const auto definitions = core_definitions(*machine_, role);
  ResolvedEvent event = bind(definitions);
  if (definitions.empty()) {
    event = unavailable_on(*machine_, "",
                           {"no core event for it is known on " + describe(machine_->cpu())});
  }
  event.label = definitions.empty() ? std::move(label) : std::string(definitions.front().name);
  return event;
}

std::vector<EventSpec> Resolver::matches_of(const EventSpec& spec) const {
  const auto parts = split(spec.name, ':');
  const auto* root = std::ranges::find_if(tracepoint_roots, [&](const char* path) {
    return parts.size() == 2 && is_glob(spec.name) && machine_->has_directory(path);
  });
  if (root == tracepoint_roots.end()) return {spec};
  std::vector<EventSpec> matches;
  for (const std::string& system : machine_->list(*root)) {
    if (!matches_glob(parts[0], system)) continue;
    for (const std::string& event : machine_->list(fmt::format("{}/{}", *root, system))) {
      const std::string name = fmt::format("{}:{}", system, event);
      if (matches_glob(parts[1], event) && tracepoint(*machine_, name)) {
        matches.push_back({.label = name + spec.label.substr(spec.name.size()),
                           .name = name,
                           .modifiers = spec.modifiers});
      }
    }
  }
  if (matches.empty()) throw bad_input("no tracepoint matches '{}'", spec.name);
  return matches;
}

std::vector<Definition> Resolver::vendor_events() const {
  std::vector<Definition> events;
  for (const auto& [key, definitions] : tables_and_files()) events.push_back(definitions.front());
  for (auto& definition : libpfm_definitions(*machine_)) {
    if (!tables_and_files().contains(lookup_key(definition.name))) {
      events.push_back(std::move(definition));
    }
  }
  std::ranges::sort(events, natural_less, &Definition::name);
  return events;
}

const Resolver::DefinitionsByName& Resolver::tables_and_files() const {
  if (tables_and_files_) return *tables_and_files_;
  DefinitionsByName known;
  // The first source to define a name for a PMU wins.
  const auto add = [&](const std::vector<Definition>& source) {
    for (const auto& definition : source) {
      auto& same_name = known[lookup_key(definition.name)];
      if (same_name.size() == 1 && same_name.front().unavailable) same_name.clear();
      const bool on_another_core = std::ranges::all_of(same_name, [&](const Definition& other) {
        return !other.pmu.empty() && !definition.pmu.empty() && other.pmu != definition.pmu;
      });
      if (on_another_core) same_name.push_back(definition);
    }
  };
  if (const auto* table = controller_table_for(machine_->cpu())) {
    add(controller_definitions(*table));
  }
  add(core_definitions(*machine_));
  add(from_files_);
  return tables_and_files_.emplace(std::move(known));
}

std::vector<Definition> Resolver::definitions_of(const std::string& name) const {
  const auto known = tables_and_files().find(lookup_key(name));
  if (known != tables_and_files().end()) return known->second;
  if (auto definition = find_libpfm_definition(*machine_, name)) return {std::move(*definition)};
  return {};
}

ResolvedEvent Resolver::bind(const std::vector<Definition>& definitions) const {
  ResolvedEvent event;
  for (const auto& definition : definitions) {
    if (definition.unavailable) return {.unavailable = definition.unavailable};
    event.published_for = definition.published_for;
    const auto pmus =
        definition.pmu.empty() ? machine_->core_pmus() : machine_->pmus_called(definition.pmu);
    if (pmus.empty()) {
      return unavailable_on(*machine_, definition.pmu,
                            {"this machine has no PMU " + definition.pmu});
    }
    if (definition.pmu.empty() && pmus.size() > 1) {
      return {.unavailable = Reason{
                  "the event file does not say which kind of core it is for",
                  fmt::format("name the PMU, as in {}/{}/", pmus.back().name, definition.name)}};
    }
    for (const auto& pmu : pmus) {
      event.bindings.push_back({pmu, encode(*machine_, pmu, definition.terms)});
    }
  }
  return event;
}

ResolvedEvent Resolver::bind(const GenericEvent& generic) const {
  ResolvedEvent event;
  if (generic.type == PERF_TYPE_SOFTWARE) {
    const EventCode code{.type = generic.type, .config = generic.config};
    if (is_clock(code)) event.unit = "seconds";
    event.bindings.push_back(
        {{.name = "software", .type = code.type}, code, is_clock(code) ? 1e-9 : 1});
    return event;
  }
  if (generic.name == "cycles" && machine_->cpu().vendor == arm_vendor &&
      machine_->read("/sys/module/bytelane_pmu/parameters/divide_by_64") == "Y") {
    event.unavailable = {
        "the bytelane_pmu module has set the cycle register to count in steps of 64",
        "count cpu_cycles, or load the module without divide_by_64"};
    return event;
  }
  const auto pmus = core_pmus_or_default(*machine_);
  for (const auto& pmu : pmus) {
    event.bindings.push_back({pmu, generic_code(*machine_, pmu, generic, pmus.size() > 1)});
  }
  return event;
}

std::optional<ResolvedEvent> Resolver::from_sysfs(const std::string& name) const {
  std::vector<Pmu> pmus;
  for (const auto& pmu : machine_->pmu_names()) {
    if (find_alias(*machine_, pmu, name)) pmus.push_back(machine_->pmu(pmu));
  }
  if (pmus.empty()) return std::nullopt;
  require_one_family(pmus, name);
  return from_terms(pmus, {{name}});
}

std::optional<ResolvedEvent> Resolver::from_name(const std::string& name) const {
  if (const auto generic = find_generic_event(name)) return bind(*generic);
  if (raw_code(name)) return from_terms(core_pmus_or_default(*machine_), {{name}});
  if (auto event = from_sysfs(name)) return event;
  if (auto event = tracepoint(*machine_, name)) return event;
  if (const auto definitions = definitions_of(name); !definitions.empty()) return bind(definitions);
  if (auto event = event_of_other_arm_core(*machine_, name)) return event;
  return event_of_other_controller(*machine_, name);
}

ResolvedEvent Resolver::from_terms(const std::vector<Pmu>& pmus,
                                   const std::vector<Term>& terms) const {
  ResolvedEvent event;
  for (const auto& pmu : pmus) {
    std::vector<Term> fields;
    std::vector<std::string> names;
    for (const auto& term : terms) {
      if (term.value || find_field(*machine_, pmu, term.key)) {
        fields.push_back(term);
      } else {
        names.push_back(term.key);
      }
    }
    if (names.size() > 1) {
      throw bad_input("'{}' and '{}' are not terms of {}, and only one event fits between slashes",
                      names[0], names[1], pmu.name);
    }
    Alias named;
    if (!names.empty()) {
      if (auto lacked = why_core_lacks(pmu.name, names[0])) {
        event.unavailable = std::move(lacked);
        continue;
      }
      const auto generic = find_generic_event(names[0]);
      if (auto alias = find_alias(*machine_, pmu.name, names[0])) {
        named = std::move(*alias);
      } else if (generic && generic->type != PERF_TYPE_SOFTWARE && pmu.kind == PmuKind::core &&
                 fields.empty()) {
        const bool several_kinds = machine_->core_pmus().size() > 1;
        event.bindings.push_back({pmu, generic_code(*machine_, pmu, *generic, several_kinds)});
        continue;
      } else {
        const Definition definition = expand(pmu, names[0]);
        named.terms = definition.terms;
        event.published_for = definition.published_for;
      }
    }
    named.terms.insert(named.terms.end(), fields.begin(), fields.end());
    event.bindings.push_back({pmu, encode(*machine_, pmu, named.terms), named.scale});
    event.unit = named.unit;
  }
  if (!event.bindings.empty()) event.unavailable.reset();  // another kind of core has it
  return event;
}

Definition Resolver::expand(const Pmu& pmu, const std::string& word) const {
  if (const auto code = raw_code(word)) return {.terms = {number_term("config", *code)}};
  for (const auto& definition : definitions_of(word)) {
    const bool fits = definition.pmu.empty()
                          ? pmu.kind == PmuKind::core
                          : definition.pmu == pmu.name || definition.pmu == pmu_family(pmu.name);
    if (fits && definition.unavailable) throw unavailable(*definition.unavailable);
    if (fits) return definition;
  }
  auto known = alias_names(*machine_, pmu.name);
  for (auto& definition : vendor_events()) known.push_back(std::move(definition.name));
  std::erase(known, word);
  throw Error(ErrorKind::bad_input, fmt::format("{} has no event '{}'", pmu.name, word),
              suggestion(word, known));
}

Error Resolver::unknown_event(const std::string& name) const {
  const auto colon = name.rfind(':');
  if (colon != std::string::npos && colon + 4 >= name.size() && from_name(name.substr(0, colon))) {
    return bad_input("'{}' in '{}' is not made of the modifiers {}", name.substr(colon + 1), name,
                     known_modifiers);
  }
  std::vector<std::string> known;
  for (auto& generic : generic_events()) known.push_back(std::move(generic.name));
  for (const auto& pmu : machine_->pmu_names()) {
    for (auto& alias : alias_names(*machine_, pmu)) known.push_back(std::move(alias));
  }
  for (auto& definition : vendor_events()) known.push_back(std::move(definition.name));
  const auto with_ranks = std::ranges::find_if(
      controller_tables(), [](const ControllerTable& table) { return table.ranks.has_value(); });
  for (auto& definition : controller_definitions(*with_ranks)) {
    known.push_back(std::move(definition.name));
  }
  std::string fix = suggestion(name, known);
  if (lower_case(name).starts_with("l2-"))
    fix = "in perf, L2 means the last-level cache: write LLC, or see 'bytelane list l2'";
  if (fix.empty()) fix = "'bytelane list' shows the known names, and --event-file adds a vendor's";
  return {ErrorKind::bad_input, fmt::format("unknown event '{}'", name), fix};
}

}  // namespace bytelane
