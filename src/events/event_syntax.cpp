#include "events/event_syntax.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

bool are_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of(known_modifiers) == std::string_view::npos;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  std::vector<EventGroup> list() {
    std::vector<EventGroup> groups;
    do {
      groups.push_back(accept('{') ? rest_of_group() : EventGroup{event()});
    } while (accept(','));
    if (at_ < text_.size()) fail(fmt::format("unexpected '{}'", text_[at_]));
    return groups;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw bad_input("bad event list '{}': {} at character {}", text_, problem, at_ + 1);
  }

  void skip_blanks() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(char wanted) {
    skip_blanks();
    if (at_ == text_.size() || text_[at_] != wanted) return false;
    ++at_;
    return true;
  }

  std::string_view take_until(std::string_view stops) {
    const std::size_t start = at_;
    at_ = std::min(text_.find_first_of(stops, at_), text_.size());
    return text_.substr(start, at_ - start);
  }

  std::string_view word() { return take_until(",{}/ \t\r\n"); }

  std::string modifiers() {
    auto letters = word();
    const bool has_colon = letters.starts_with(':');
    if (has_colon) letters.remove_prefix(1);
    if ((has_colon || !letters.empty()) && !are_modifiers(letters)) {
      at_ -= letters.size();
      fail(fmt::format("'{}' is not made of the modifiers {}", letters, known_modifiers));
    }
    return std::string(letters);
  }

  EventGroup rest_of_group() {
    EventGroup group;
    do {
      group.push_back(event());
    } while (accept(','));
    if (!accept('}')) fail("expected '}'");
    const std::string shared = modifiers();
    for (auto& member : group) member.modifiers += shared;
    return group;
  }

  EventSpec event() {
    skip_blanks();
    const std::size_t start = at_;
    const auto head = word();
    if (head.empty()) fail("expected an event");
    if (at_ < text_.size() && text_[at_] == '/') return rest_of_pmu_event(start, head);

    // Other colons belong to the name: "sched:sched_switch", "L2_RQSTS:MISS".
    const auto colon = head.rfind(':');
    const bool modified =
        colon != std::string_view::npos && colon > 0 && are_modifiers(head.substr(colon + 1));
    return {.label = std::string(head),
            .name = std::string(modified ? head.substr(0, colon) : head),
            .modifiers = std::string(modified ? head.substr(colon + 1) : "")};
  }

  EventSpec rest_of_pmu_event(std::size_t start, std::string_view pmu) {
    ++at_;
    const auto terms = take_until("/");
    if (!accept('/')) fail("expected a closing '/'");
    EventSpec spec{.pmu = std::string(pmu), .terms = parse_terms(terms), .modifiers = modifiers()};
    spec.label = text_.substr(start, at_ - start);
    std::erase_if(spec.terms, [&](const Term& term) {
      if (term.key != "name" || !term.value) return false;
      spec.label = *term.value;
      return true;
    });
    if (spec.terms.empty()) fail("no event between the slashes");
    return spec;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == '\'' && text.back() == '\'';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::vector<EventGroup> parse_events(std::string_view text) { return Parser(text).list(); }

std::vector<Term> parse_terms(std::string_view text) {
  std::vector<Term> terms;
  if (trim(text).empty()) return terms;
  for (const auto piece : split(text, ',')) {
    const auto equals = piece.find('=');
    Term term{.key = std::string(trim(piece.substr(0, equals)))};
    if (equals != std::string_view::npos) term.value = unquoted(trim(piece.substr(equals + 1)));
    if (term.key.empty() || term.value == "") {
      throw bad_input("bad event terms '{}': '{}' is neither a word nor key=value", text, piece);
    }
    terms.push_back(std::move(term));
  }
  return terms;
}

Exclusions exclusions_of(std::string_view modifiers) {
  // Naming one mode of a set leaves out the set's others.
  const auto leaves_out = [&](char mode, std::string_view set) {
    return modifiers.find_first_of(set) != std::string_view::npos &&
           modifiers.find(mode) == std::string_view::npos;
  };
  return {.user = leaves_out('u', "ukh"),
          .kernel = leaves_out('k', "ukh"),
          .hypervisor = leaves_out('h', "ukh"),
          .idle = contains(modifiers, "I"),
          .host = leaves_out('H', "GH"),
          .guest = leaves_out('G', "GH")};
}

}  // namespace bytelane
