#include "processes/memory_shortage.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

// "some avg10=1.50 avg60=0.30 avg300=0.06 total=12345", in percent and microseconds
std::optional<MemoryStall> stall_in(std::string_view text) {
  const auto fields = words(text);
  const auto number = [&](std::size_t at) {
    return at < fields.size() ? parse_double(fields[at].substr(fields[at].find('=') + 1))
                              : std::nullopt;
  };
  const auto percent = number(1);
  const auto microseconds = number(4);
  if (!text.starts_with("some ") || !percent || !microseconds) return std::nullopt;
  return MemoryStall{*percent / 100, *microseconds / 1e6};
}

}  // namespace

std::optional<MemoryStall> stall_of(const Machine& machine, const MemoryCgroup& cgroup) {
  const auto own = stall_in(cgroup_file(machine, cgroup, "memory.pressure"));
  if (own || cgroup.path != "/") return own;
  return stall_in(machine.read("/proc/pressure/memory").value_or(""));
}

LimitWatch::LimitWatch(const Machine& machine, const MemoryCgroup& cgroup) : machine_(&machine) {
  for (const MemoryCgroup& above : with_ancestors(cgroup)) {
    if (const auto level = read_level(above)) limited_.push_back(*level);
  }
}

std::optional<LimitWatch::Level> LimitWatch::read_level(const MemoryCgroup& cgroup) const {
  const auto limit_bytes = memory_limit_bytes(*machine_, cgroup);
  if (!limit_bytes) return std::nullopt;
  const auto text = [&](const char* name) { return cgroup_file(*machine_, cgroup, name); };
  Level level{cgroup, *limit_bytes};
  const std::string events = text(cgroup.is_version_1 ? "memory.oom_control" : "memory.events");
  level.kills = cgroup_count(events, "oom_kill");
  level.hits = cgroup.is_version_1 ? parse_unsigned(text("memory.failcnt")).value_or(0)
                                   : cgroup_count(events, "max") + cgroup_count(events, "high");
  // Not the machine's stalls, even for the root: a root with a limit is a container's.
  level.stalled_seconds = stall_in(text("memory.pressure")).value_or(MemoryStall{}).total_seconds;
  return level;
}

std::optional<Finding> LimitWatch::finding() const {
  for (const Level& before : limited_) {
    const auto now = read_level(before.cgroup);
    if (!now || now->hits <= before.hits) continue;
    const double stalled = now->stalled_seconds - before.stalled_seconds;
    const bool has_killed = now->kills > before.kills;
    // A cgroup that only drops old file pages is at its limit too, and may be none the worse.
    return Finding{
        "cgroup_at_limit", has_killed || stalled >= 0.1 ? Severity::warning : Severity::note,
        "cgroup " + before.cgroup.path,
        fmt::format(
            "it ran into its memory limit of {} {} times{}{}", format_size(now->limit_bytes),
            format_count(static_cast<double>(now->hits - before.hits)),
            stalled > 0 ? ", and its tasks waited " + format_seconds(stalled) + " for memory" : "",
            has_killed ? "; the kernel killed a process for it" : ""),
        "raise the limit, or use less; cached files count towards it"};
  }
  return std::nullopt;
}

}  // namespace bytelane
