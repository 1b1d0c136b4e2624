#include "compare/matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace bytelane::compare {
namespace {

// The figures of one object, by the line that allocates it.
using ObjectsByLine = std::map<int, std::vector<Quantity*>>;

struct Family {
  ObjectsByLine before;
  ObjectsByLine after;
};

const ObjectOrigin& origin_of(const ObjectsByLine::value_type& object) {
  return object.second.front()->object.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void give_key(const ObjectsByLine::value_type& object, const std::string& tag) {
  for (Quantity* quantity : object.second)
    quantity->key = key_of(origin_of(object).family + '\n' + tag, quantity->name);
}

// Pairs the objects that `trait` singles out on both sides, and removes them.
void pair_by(Family& family, const auto& trait) {
  std::map<std::string, std::pair<std::vector<int>, std::vector<int>>> lines;
  for (const auto& object : family.before)
    lines[trait(origin_of(object))].first.push_back(object.first);
  for (const auto& object : family.after)
    lines[trait(origin_of(object))].second.push_back(object.first);
  for (const auto& [value, sides] : lines) {
    if (value.empty() || sides.first.size() != 1 || sides.second.size() != 1) continue;
    const std::string tag = std::to_string(sides.first[0]);
    give_key(*family.before.find(sides.first[0]), tag);
    give_key(*family.after.find(sides.second[0]), tag);
    family.before.erase(sides.first[0]);
    family.after.erase(sides.second[0]);
  }
}

// "double[1000]" and "double[2000]" may be one array.
std::string element_type(const ObjectOrigin& origin) {
  return origin.type.substr(0, origin.type.find('['));
}

// Removes the objects whose known type rules out every object on the other side.
void set_apart_strangers(Family& family) {
  std::array<std::set<std::string>, 2> types;
  for (const auto& object : family.before) types[0].insert(element_type(origin_of(object)));
  for (const auto& object : family.after) types[1].insert(element_type(origin_of(object)));
  for (const std::size_t side : {0U, 1U}) {
    const auto& others = types.at(1 - side);
    std::erase_if(side == 0 ? family.before : family.after, [&](const auto& object) {
      const std::string type = element_type(origin_of(object));
      const bool is_stranger = !type.empty() && !others.contains(type) && !others.contains("");
      if (is_stranger) give_key(object, fmt::format("side {} line {}", side, object.first));
      return is_stranger;
    });
  }
}

// One function may allocate several objects. What cannot be told apart gets one key, to be summed.
void pair_objects(Family& family) {
  pair_by(family, element_type);
  set_apart_strangers(family);
  if (family.before.size() != family.after.size()) {
    pair_by(family, [](const ObjectOrigin& origin) {
      return origin.bytes ? fmt::format("{}", *origin.bytes) : "";
    });
  }
  const bool keep_apart =
      family.before.size() == family.after.size() || family.before.empty() || family.after.empty();
  for (const ObjectsByLine* side : {&family.before, &family.after}) {
    int number = 0;
    for (const auto& object : *side)
      give_key(object, fmt::format("rest {}", keep_apart ? ++number : 0));
  }
}

void align_objects(Result& before, Result& after) {
  std::map<std::string, Family> families;
  for (const auto& [result, side] :
       {std::pair{&before, &Family::before}, {&after, &Family::after}}) {
    for (Quantity& quantity : result->quantities) {
      if (const auto& object = quantity.object)
        (families[object->family].*side)[object->line].push_back(&quantity);
    }
  }
  for (auto& family : families) pair_objects(family.second);
}

void add_to(Quantity& sum, const Quantity& part, const std::string& family) {
  sum.place = family + ", several objects";
  if (sum.runs.empty() || sum.runs.size() != part.runs.size()) {
    sum.runs.clear();
    sum.at_most.reset();
    sum.has_gap = true;
    sum.missing = "some of its objects are not in every run";
    return;
  }
  for (std::size_t run = 0; run < sum.runs.size(); ++run) sum.runs[run] += part.runs[run];
  sum.is_exact = sum.is_exact && part.is_exact;
  if (sum.stated_error && part.stated_error)
    sum.stated_error->standard_error += part.stated_error->standard_error;
}

// An event that was asked for twice counts once.
std::vector<Quantity> one_for_each_key(std::vector<Quantity> all) {
  std::vector<Quantity> kept;
  std::map<std::string, std::size_t> indices;
  for (Quantity& quantity : all) {
    const auto [index, is_new] = indices.try_emplace(quantity.key, kept.size());
    if (is_new) {
      kept.push_back(std::move(quantity));
    } else if (quantity.object) {
      add_to(kept[index->second], quantity, quantity.object->family);
    }
  }
  return kept;
}

Quantity absent_from(const Result& result, Quantity quantity) {
  quantity.runs.clear();
  quantity.stated_error.reset();
  quantity.has_gap = false;
  const bool is_wait = quantity.object && quantity.growth != Growth::none;
  quantity.at_most = is_wait ? result.unlisted_wait : std::nullopt;
  quantity.missing = quantity.at_most ? "too little waiting to be listed" : "it has no such row";
  return quantity;
}

}  // namespace

std::vector<Match> take_matches(Result& before, Result& after) {
  align_objects(before, after);
  const std::vector<Quantity> later = one_for_each_key(std::move(after.quantities));
  std::map<std::string, const Quantity*> unmatched;
  for (const Quantity& quantity : later) unmatched.emplace(quantity.key, &quantity);

  std::vector<Match> matches;
  for (const Quantity& quantity : one_for_each_key(std::move(before.quantities))) {
    const auto partner = unmatched.extract(quantity.key);
    matches.push_back(
        {quantity, partner ? *partner.mapped() : absent_from(after, quantity), !partner.empty()});
  }
  for (const Quantity& quantity : later) {
    if (unmatched.contains(quantity.key))
      matches.push_back({absent_from(before, quantity), quantity, false});
  }
  // `where` lists only the objects that cause waits, so a size on one side only is not a change.
  std::erase_if(matches, [](const Match& match) {
    return match.before.object && match.before.growth == Growth::none &&
           (match.before.runs.empty() || match.after.runs.empty());
  });
  return matches;
}

}  // namespace bytelane::compare
