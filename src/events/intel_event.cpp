#include "events/intel_event.hpp"

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

std::string text_of(const IntelFields& fields, const std::string& key) {
  const auto field = fields.find(key);
  if (field == fields.end()) return {};
  const std::string lowered = lower_case(trim(field->second));
  return lowered == "na" || lowered == "null" ? "" : std::string(trim(field->second));
}

// Offcore events list two equivalent codes; the kernel switches to the second by itself.
std::uint64_t number_of(const IntelFields& fields, const std::string& key) {
  const std::string text = text_of(fields, key);
  const auto number = text.empty() ? 0 : parse_unsigned(split(text, ',').front());
  if (!number) throw bad_input("its {} is '{}', which is not a number", key, text);
  return *number;
}

std::string pmu_of_unit(const std::string& unit) {
  static const std::map<std::string, std::string> irregular{
      {"cbo", "cbox"}, {"sbo", "sbox"}, {"qpi ll", "qpi"}, {"upi ll", "upi"}, {"imph-u", "arb"}};
  if (unit.empty() || unit.starts_with("cpu_")) return unit;
  const auto known = irregular.find(unit);
  return "uncore_" + (known == irregular.end() ? unit : known->second);
}

// Intel gives fixed-counter events a made-up code; the kernel wants the general counter's.
std::optional<std::vector<Term>> fixed_core_terms(const IntelFields& fields) {
  static const std::map<std::string, std::string> terms_by_name{
      {"inst_retired.any", "event=0xc0"},
      {"cpu_clk_unhalted.thread", "event=0x3c"},
      {"cpu_clk_unhalted.core", "event=0x3c"},
      {"cpu_clk_unhalted.thread_any", "event=0x3c,any=1"},
      {"cpu_clk_unhalted.ref", "event=0,umask=3"}};
  const auto known = terms_by_name.find(lower_case(text_of(fields, "EventName")));
  return known == terms_by_name.end() ? std::nullopt : std::optional(parse_terms(known->second));
}

std::string extra_register_term(std::uint64_t msr) {
  if (msr == 0x1a6 || msr == 0x1a7) return "offcore_rsp";
  if (msr == 0x3f6) return "ldlat";
  if (msr == 0x3f7) return "frontend";
  return "config1";
}

std::vector<Term> general_terms(const IntelFields& fields) {
  const auto number = [&](const char* key) { return number_of(fields, key); };
  std::vector<Term> terms{number_term("event", number("EventCode") | (number("ExtSel") << 8U))};
  const auto add = [&](std::string key, std::uint64_t value) {
    if (value != 0) terms.push_back(number_term(std::move(key), value));
  };
  // Where port or flow masks are given, UMaskExt only repeats them.
  const bool has_masks = number("PortMask") != 0 || number("FCMask") != 0;
  const std::uint64_t umask = number("UMask") | (has_masks ? 0 : number("UMaskExt") << 8U);
  if (text_of(fields, "EventName").starts_with("UNC_P_POWER_STATE_OCCUPANCY") && umask != 0) {
    add("config", umask << 8U);  // the kernel calls these bits occ_sel, and has no umask term
  } else {
    add("umask", umask);
  }
  add("ch_mask", number("PortMask"));
  add("fc_mask", number("FCMask"));
  add("cmask", number("CounterMask"));
  add("inv", number("Invert"));
  add("edge", number("EdgeDetect"));
  add("any", number("AnyThread"));
  add("eq", number("Equal"));
  if (number("MSRIndex") != 0) add(extra_register_term(number("MSRIndex")), number("MSRValue"));
  // The second filter register is the upper half of config1.
  if (text_of(fields, "Filter") == "Filter1") add("config1", number("FILTER_VALUE") << 32U);
  return terms;
}

}  // namespace

Definition intel_definition(const IntelFields& fields) {
  Definition definition{.name = text_of(fields, "EventName"),
                        .description = text_of(fields, "BriefDescription"),
                        .pmu = pmu_of_unit(lower_case(text_of(fields, "Unit")))};
  if (text_of(fields, "EventCode").empty() && text_of(fields, "UMask").empty()) {
    throw bad_input("it has no EventCode");
  }
  const bool uncore = definition.pmu.starts_with("uncore_");
  if (equal_ignoring_case(text_of(fields, "CounterType"), "freerun")) {
    definition.unavailable = {"Intel's file gives no code for a free-running counter",
                              "use the kernel's name for it: bytelane list free_running"};
  } else if (uncore && equal_ignoring_case(text_of(fields, "Counter"), "fixed")) {
    definition.terms = {number_term("config", 0xff)};
  } else if (auto fixed = fixed_core_terms(fields)) {
    definition.terms = std::move(*fixed);
  } else {
    definition.terms = general_terms(fields);
  }
  return definition;
}

}  // namespace bytelane
