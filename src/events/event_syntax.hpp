#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_code.hpp"

// perf's event syntax, without the meaning of any name.
namespace bytelane {

// "umask=0x10", or a bare word: a flag or an event's name.
struct Term {
  std::string key;
  std::optional<std::string> value;
  bool operator==(const Term&) const = default;
};

struct EventSpec {
  std::string label;  // as typed, or what a name= term gave
  std::string name;   // where there is no "pmu/.../"
  std::string pmu;
  std::vector<Term> terms;
  std::string modifiers;  // its own, then its group's
  bool operator==(const EventSpec&) const = default;
};

// An event outside braces is a group of one.
using EventGroup = std::vector<EventSpec>;

// "cycles:u,{a,b},pmu/event=0xb0,umask=0x10/". Throws Error, naming the place, on bad syntax.
[[nodiscard]] std::vector<EventGroup> parse_events(std::string_view text);
[[nodiscard]] std::vector<Term> parse_terms(std::string_view text);
[[nodiscard]] Exclusions exclusions_of(std::string_view modifiers);

inline constexpr std::string_view known_modifiers = "ukhIGH";

}  // namespace bytelane
