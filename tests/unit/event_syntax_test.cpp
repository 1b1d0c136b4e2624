#include "events/event_syntax.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>

#include "base/errors.hpp"
#include "events/sysfs_events.hpp"

namespace bytelane::test {
namespace {

std::string any_of_letters(const std::string& letters) {
  return *rc::gen::container<std::string>(rc::gen::elementOf(letters));
}

std::string any_word() { return "x" + any_of_letters("abcXYZ019_.-").substr(0, 12); }

EventSpec any_event() {
  EventSpec spec{.modifiers = any_of_letters("ukh").substr(0, 2)};
  if (*rc::gen::arbitrary<bool>()) {
    spec.name = any_word();
    spec.label = spec.name + (spec.modifiers.empty() ? "" : ":") + spec.modifiers;
    return spec;
  }
  spec.pmu = any_word();
  std::vector<std::string> terms;
  for (int left = *rc::gen::inRange(1, 4); left > 0; --left) {
    Term term{any_word()};
    if (*rc::gen::arbitrary<bool>()) term.value = any_word();
    terms.push_back(term.key + (term.value ? "=" + *term.value : ""));
    spec.terms.push_back(term);
  }
  spec.label = fmt::format("{}/{}/{}", spec.pmu, fmt::join(terms, ","), spec.modifiers);
  return spec;
}

RC_GTEST_PROP(EventSyntax, WhatIsWrittenIsWhatIsParsed, ()) {
  std::vector<EventGroup> groups;
  std::vector<std::string> written;
  for (int left = *rc::gen::inRange(1, 5); left > 0; --left) {
    EventGroup group;
    std::vector<std::string> labels;
    for (int members = *rc::gen::inRange(1, 4); members > 0; --members) {
      group.push_back(any_event());
      labels.push_back(group.back().label);
    }
    written.push_back(group.size() == 1 ? labels[0]
                                        : fmt::format("{{{}}}", fmt::join(labels, ",")));
    groups.push_back(group);
  }
  RC_ASSERT(parse_events(fmt::format("{}", fmt::join(written, ", "))) == groups);
}

RC_GTEST_PROP(EventSyntax, AnyTextGivesEventsOrAnInputError, ()) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    try {
      for (const auto& group : parse_events(any_of_letters("aau,,{}//:= '").substr(0, 9))) {
        for (const auto& spec : group) RC_ASSERT(spec.name.empty() != spec.terms.empty());
      }
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::bad_input);
    }
  }
}

TEST(EventSyntax, MalformedListsAreRefused) {
  for (const char* bad : {"", "a,", ",a", "{a", "a}", "{}", "{a,{b}}", "cpu/event=1", "cpu//",
                          "cpu/a,,b/", "cpu/event=/", "cpu/a/x", "{a}:", "a b"}) {
    EXPECT_THROW(static_cast<void>(parse_events(bad)), Error) << bad;
  }
}

TEST(EventSyntax, ColonsBeforeTheModifiersBelongToTheName) {
  const EventSpec spec = parse_events("{sched:sched_switch:k}:h").at(0).at(0);
  EXPECT_EQ(spec.name, "sched:sched_switch");
  EXPECT_EQ(exclusions_of(spec.modifiers), (Exclusions{.user = true}));
  EXPECT_EQ(exclusions_of("u"), (Exclusions{.kernel = true, .hypervisor = true}));
  EXPECT_EQ(exclusions_of(""), Exclusions{});
}

TEST(SysfsFormat, AValueSpreadsOverSeveralRanges) {
  EventCode code;
  ASSERT_TRUE(deposit(code, parse_field("config:0-7,32-35,59-60").value(), 0x1c7));
  EXPECT_EQ(code.config, 0x1'0000'00c7U);
  ASSERT_TRUE(deposit(code, parse_field("config2:3-8").value(), 0x12));
  EXPECT_EQ(code.config2, 0x90U);
  for (const char* bad : {"config", "config:", "config:64", "config3:0", "config:7-0"}) {
    EXPECT_FALSE(parse_field(bad)) << bad;
  }
}

RC_GTEST_PROP(SysfsFormat, AValueFitsOrIsRefusedAndLeavesOtherBitsAlone,
              (std::uint64_t mask, std::uint32_t value, std::uint64_t before)) {
  EventCode code{.config = before};
  const bool fits = deposit(code, {&EventCode::config, mask}, value);
  RC_ASSERT(fits == (static_cast<int>(std::bit_width(value)) <= std::popcount(mask)));
  RC_ASSERT((code.config & ~mask) == (before & ~mask));
  if (fits) RC_ASSERT(std::popcount(code.config & mask) == std::popcount(value));
}

}  // namespace
}  // namespace bytelane::test
