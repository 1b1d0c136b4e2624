#include "perf_text/perf_sources.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"

namespace bytelane {

PerfEventName::PerfEventName(const std::string& event) : name(event.substr(0, event.find(" ["))) {
  if (name.size() < event.size())
    pmu = event.substr(name.size() + 2, event.size() - name.size() - 3);
  if (const auto parts = split(event, '/'); parts.size() == 3) {
    pmu = parts[0];
    name = parts[1];
    modifiers = parts[2];
  }
  const auto colon = name.rfind(':');
  if (colon != std::string::npos &&
      name.find_first_not_of("ukhIGHpPSDWeb", colon + 1) == std::string::npos) {
    modifiers += name.substr(colon + 1);
    name.resize(colon);
  }
}

double PerfSource::steps_per_unit() const {
  return std::exp2(std::floor(std::log2(0x1p61 / std::max(sum, 1.0))));
}

std::size_t PerfSource::add_counter(Plan& plan, double factor) {
  // Its times come from the file. Subject::cgroup skips the checks on a counter's own clock.
  Counter counter{.name = first.event,
                  .subject = Subject::cgroup,
                  .group = plan.groups++,
                  .scale = factor / steps_per_unit()};
  const std::string modifiers = PerfEventName(first.event).modifiers;
  counter.code.exclude.kernel = contains(modifiers, "u") && !contains(modifiers, "k");
  counter.code.exclude.user = contains(modifiers, "k") && !contains(modifiers, "u");
  if (first.state == PerfCount::State::not_supported)
    counter.refused = {"perf says that it is not supported"};
  return counters.emplace_back(plan.add(std::move(counter)));
}

std::size_t PerfSources::index_of(const PerfCount& count) {
  constexpr std::size_t most_sources = 262'144;
  Repeats& repeats = by_name_[count.event + '\n' + count.cgroup + '\n' + count.place];
  if (std::exchange(repeats.interval, interval_) != interval_) repeats.seen = 0;
  if (repeats.seen == repeats.indices.size()) {
    if (all.size() >= most_sources) {
      throw bad_input("perf's output has more than the limit of {} pairs of an event and a place",
                      most_sources);
    }
    repeats.indices.push_back(all.size());
    all.push_back({.first = count, .repeat = static_cast<int>(repeats.seen)});
  }
  return repeats.indices[repeats.seen++];
}

}  // namespace bytelane
