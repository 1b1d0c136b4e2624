#include "system/memory_cgroup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace bytelane {
namespace {

std::string directory_of(const MemoryCgroup& cgroup) {
  return fmt::format("/sys/fs/cgroup{}{}", cgroup.is_version_1 ? "/memory" : "",
                     cgroup.path == "/" ? "" : cgroup.path);
}

}  // namespace

// "4:memory:/path" in version 1, which then takes the controller from version 2's "0::/path".
std::optional<MemoryCgroup> parse_memory_cgroup(std::string_view memberships) {
  std::optional<MemoryCgroup> unified;
  for (const auto line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string path(line.substr(fields[0].size() + fields[1].size() + 2));
    if (std::ranges::count(split(fields[1], ','), "memory") > 0) return MemoryCgroup{path, true};
    if (fields[1].empty()) unified = {path};
  }
  return unified;
}

std::optional<MemoryCgroup> memory_cgroup_of(const Machine& machine, std::string_view process) {
  return parse_memory_cgroup(machine.read(fmt::format("/proc/{}/cgroup", process)).value_or(""));
}

std::optional<MemoryCgroup> memory_cgroup_at(const Machine& machine, std::string path) {
  auto cgroup = memory_cgroup_of(machine, "self");
  if (!cgroup) return std::nullopt;
  cgroup->path = std::move(path);
  return machine.has_directory(directory_of(*cgroup)) ? cgroup : std::nullopt;
}

std::vector<MemoryCgroup> with_ancestors(MemoryCgroup cgroup) {
  std::vector<MemoryCgroup> all{cgroup};
  while (cgroup.path.starts_with('/') && cgroup.path != "/") {
    cgroup.path.erase(std::max<std::size_t>(1, cgroup.path.rfind('/')));
    all.push_back(cgroup);
  }
  return all;
}

std::string cgroup_file(const Machine& machine, const MemoryCgroup& cgroup, std::string_view name) {
  return machine.read(fmt::format("{}/{}", directory_of(cgroup), name)).value_or("");
}

std::uint64_t cgroup_count(std::string_view text, std::string_view key) {
  for (const auto line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.size() == 2 && fields[0] == key) return parse_unsigned(fields[1]).value_or(0);
  }
  return 0;
}

std::optional<std::uint64_t> memory_limit_bytes(const Machine& machine,
                                                const MemoryCgroup& cgroup) {
  // Version 1 writes "no limit" as a number just under 2^63.
  constexpr std::uint64_t no_limit = std::uint64_t{1} << 62U;
  const auto limit_in = [&](const char* name) {
    return parse_unsigned(cgroup_file(machine, cgroup, name)).value_or(no_limit);
  };
  const std::uint64_t bytes = cgroup.is_version_1
                                  ? limit_in("memory.limit_in_bytes")
                                  : std::min(limit_in("memory.max"), limit_in("memory.high"));
  return bytes < no_limit ? std::optional(bytes) : std::nullopt;
}

}  // namespace bytelane
