#include "events/sysfs_events.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "events/arm_cores.hpp"

namespace bytelane {
namespace {

constexpr auto all_bits = ~std::uint64_t{0};

std::optional<Field> whole_word(std::string_view name) {
  if (name == "config") return Field{&EventCode::config, all_bits};
  if (name == "config1") return Field{&EventCode::config1, all_bits};
  if (name == "config2") return Field{&EventCode::config2, all_bits};
  return std::nullopt;
}

void apply(const Machine& machine, const Pmu& pmu, const Term& term, EventCode& code) {
  const auto field = find_field(machine, pmu, term.key);
  if (!field) {
    auto known = machine.list(Machine::pmu_path(pmu.name) + "/format");
    known.emplace_back("config");
    const std::string nearest = suggestion(term.key, known);
    throw Error(
        ErrorKind::bad_input, fmt::format("{} has no term '{}'", pmu.name, term.key),
        nearest.empty() ? fmt::format("its terms are {}", fmt::join(known, ", ")) : nearest);
  }
  const std::string text = term.value.value_or("1");
  if (text == "?") throw bad_input("this event of {} needs a value for '{}'", pmu.name, term.key);
  const auto value = parse_unsigned(text);
  if (!value) {
    throw bad_input("{}={} is not a number (hexadecimal needs 0x in front)", term.key, text);
  }
  // The kernel would drop the extra bits and count some other event.
  if (!deposit(code, *field, *value)) {
    throw bad_input("{}={} is too large for {}, which gives it {} bits", term.key, text, pmu.name,
                    std::popcount(field->mask));
  }
}

}  // namespace

std::optional<Field> parse_field(std::string_view text) {
  const auto parts = split(text, ':');
  auto field = whole_word(trim(parts.front()));
  const auto bits = parse_number_list(parts.back());
  if (parts.size() != 2 || !field || !bits || bits->empty() || bits->back() > 63) {
    return std::nullopt;
  }
  field->mask = 0;
  for (const int bit : *bits) field->mask |= std::uint64_t{1} << static_cast<unsigned>(bit);
  return field;
}

bool deposit(EventCode& code, const Field& field, std::uint64_t value) {
  std::uint64_t& word = code.*field.word;
  word &= ~field.mask;
  for (std::uint64_t left = field.mask; left != 0; left &= left - 1, value >>= 1U) {
    if ((value & 1U) != 0) word |= left & (~left + 1);
  }
  return value == 0;
}

std::optional<Field> find_field(const Machine& machine, const Pmu& pmu, const std::string& key) {
  if (const auto word = whole_word(key)) return word;
  const auto text = machine.read(fmt::format("{}/format/{}", Machine::pmu_path(pmu.name), key));
  // Old kernels describe no format for an Arm core.
  if (!text && key == "event" && is_arm_core_pmu(pmu.name)) return parse_field("config:0-7");
  if (!text) return std::nullopt;
  const auto field = parse_field(*text);
  if (!field) throw bad_input("{}'s term '{}' has the unknown format '{}'", pmu.name, key, *text);
  return field;
}

EventCode encode(const Machine& machine, const Pmu& pmu, const std::vector<Term>& terms) {
  EventCode code{.type = pmu.type};
  // Whole words go first, so that they do not wipe out the fields inside them.
  for (const bool whole_words : {true, false}) {
    for (auto term = terms.begin(); term != terms.end(); ++term) {
      const bool replaced = std::ranges::count(term + 1, terms.end(), term->key, &Term::key) > 0;
      if (replaced || term->key == "period") continue;
      if (whole_word(term->key).has_value() == whole_words) apply(machine, pmu, *term, code);
    }
  }
  return code;
}

std::vector<std::string> alias_names(const Machine& machine, std::string_view pmu) {
  auto names = machine.list(Machine::pmu_path(pmu) + "/events");
  std::erase_if(names, [](const std::string& name) {
    return name.ends_with(".scale") || name.ends_with(".unit") || name.ends_with(".per-pkg") ||
           name.ends_with(".snapshot");
  });
  if (const ArmCore* core = arm_core_of_pmu(pmu)) {
    if (names.empty()) {
      for (const auto& event : core->common_events) names.push_back(event.name);
    }
    for (const auto& event : core->own_events) names.push_back(event.name);
  }
  return names;
}

std::optional<Alias> find_alias(const Machine& machine, std::string_view pmu,
                                std::string_view name) {
  for (const auto& candidate : alias_names(machine, pmu)) {
    if (!equal_ignoring_case(candidate, name)) continue;
    const auto path = fmt::format("{}/events/{}", Machine::pmu_path(pmu), candidate);
    const auto terms = machine.read(path);
    if (const ArmEvent* event = terms ? nullptr : arm_event_of_pmu(pmu, candidate)) {
      return Alias{.terms = {{"event", fmt::format("{:#x}", event->code)}}};
    }
    const auto scale = parse_double(machine.read(path + ".scale").value_or("1"));
    const BaseUnit unit = base_unit_of(machine.read(path + ".unit").value_or(""));
    Alias alias{.terms = parse_terms(terms.value_or("")),
                .scale = scale.value_or(0) * unit.factor,
                .unit = unit.name};
    if (alias.terms.empty()) throw bad_input("{} holds no event", path);
    if (alias.scale <= 0) throw bad_input("{}.scale holds no positive number", path);

    return alias;
  }
  return std::nullopt;
}

}  // namespace bytelane
