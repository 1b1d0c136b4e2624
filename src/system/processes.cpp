#include "system/processes.hpp"

#include <filesystem>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

// A version 1 mount that has the perf_event controller takes it away from version 2.
std::optional<std::string> perf_cgroup_root(const Machine& machine) {
  const std::string mounts = machine.read("/proc/self/mounts").value_or("");
  std::optional<std::string> unified;
  for (const auto line : split(mounts, '\n')) {
    const auto fields = words(line);
    if (fields.size() < 4) continue;
    if (fields[2] == "cgroup" && contains(fields[3], "perf_event")) return std::string(fields[1]);
    if (fields[2] == "cgroup2" && !unified) unified = fields[1];
  }
  return unified;
}

}  // namespace

std::vector<int> threads_of(const Machine& machine, const std::vector<int>& processes) {
  std::set<int> threads;
  for (const int process : processes) {
    for (const auto& name : machine.list(fmt::format("/proc/{}/task", process))) {
      if (const auto thread = parse_int(name)) threads.insert(*thread);
    }
  }
  return {threads.begin(), threads.end()};
}

bool is_running(const Machine& machine, int process) {
  const auto status = machine.read(fmt::format("/proc/{}/status", process));
  if (!status) return false;
  // The main thread alone may have exited.
  return !keyed_value(*status, "State").value_or("").starts_with('Z') ||
         keyed_value(*status, "Threads") != "1";
}

std::string cgroup_directory(const Machine& machine, const std::string& name) {
  if (name.empty()) throw bad_input("the cgroup's name is empty; the root cgroup is '/'");
  const auto root = perf_cgroup_root(machine);
  if (!root) {
    throw unavailable({"no cgroup hierarchy with the perf_event controller is mounted",
                       "sudo mount -t cgroup2 none /sys/fs/cgroup"});
  }
  std::string path = name;
  if (name != *root && !name.starts_with(*root + "/")) {
    path = *root + (name.starts_with('/') ? "" : "/") + name;
  }
  if (!machine.has_directory(path)) {
    throw bad_input("no cgroup '{}': {} does not exist", name, path);
  }
  return path;
}

std::string cgroup_path(const Machine& machine, const std::string& directory) {
  const std::string below_root = directory.substr(perf_cgroup_root(machine).value_or("").size());
  std::string path = std::filesystem::path(below_root).lexically_normal();
  path.erase(path.find_last_not_of('/') + 1);
  return path.empty() ? "/" : path;
}

}  // namespace bytelane
