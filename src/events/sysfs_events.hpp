#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_code.hpp"
#include "events/event_syntax.hpp"
#include "system/machine.hpp"

// A PMU's format/ and events/ directories.
namespace bytelane {

// A format file, "config:0-7,32-35": the bits that a value is spread over, low bits first.
struct Field {
  std::uint64_t EventCode::*word = &EventCode::config;
  std::uint64_t mask = 0;
};

[[nodiscard]] std::optional<Field> parse_field(std::string_view text);
// False if the value needs more bits than the field has.
[[nodiscard]] bool deposit(EventCode& code, const Field& field, std::uint64_t value);

[[nodiscard]] std::optional<Field> find_field(const Machine& machine, const Pmu& pmu,
                                              const std::string& key);
// A later term replaces an earlier one with its key. Throws if a term is unknown or too large.
[[nodiscard]] EventCode encode(const Machine& machine, const Pmu& pmu,
                               const std::vector<Term>& terms);

struct Alias {
  std::vector<Term> terms;
  double scale = 1;
  std::string unit = "count";
};

// For an Arm core, with what our table knows and the kernel does not list.
[[nodiscard]] std::vector<std::string> alias_names(const Machine& machine, std::string_view pmu);
// In any letter case. Sizes and times come scaled to bytes and seconds.
[[nodiscard]] std::optional<Alias> find_alias(const Machine& machine, std::string_view pmu,
                                              std::string_view name);

}  // namespace bytelane
