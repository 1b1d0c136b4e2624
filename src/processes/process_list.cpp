#include "processes/process_list.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "system/memory.hpp"

namespace bytelane {
namespace {

using enum ProcessFigure;

constexpr auto has_exited = "it has exited";

void set_fault_rates(ProcessRow& row, const ProcessStat& now, const ProcessStat& before,
                     double seconds) {
  if (seconds <= 0) return;
  row[major_faults] = static_cast<double>(now.major_faults - before.major_faults) / seconds;
  row[faults] = static_cast<double>(now.minor_faults + now.major_faults - before.minor_faults -
                                    before.major_faults) /
                seconds;
}

ProcessRow read_process(const Machine& machine, int process, double uptime_seconds) {
  ProcessRow row{.id = process, .stat = process_stat(machine, process)};
  if (!row.stat || row.stat->is_kernel_thread) {
    row.unavailable = row.stat ? "it is a kernel thread, and has no memory of its own"
                               : "there is no such process";
    return row;
  }
  const auto memory = process_memory(machine, process);
  if (!memory) {
    row.unavailable = has_exited;
    return row;
  }
  row.cgroup = memory_cgroup_of(machine, std::to_string(process));
  row.hugetlb_bytes = memory->hugetlb_bytes;
  row[resident] = static_cast<double>(memory->resident_bytes);
  if (memory->swap_bytes) row[swap] = static_cast<double>(*memory->swap_bytes);
  const auto tick_seconds = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  const ProcessStat stat = row.stat.value_or(ProcessStat{});
  const double age_seconds =
      uptime_seconds - (static_cast<double>(stat.start_ticks) * tick_seconds);
  // Both clocks step by a tick, so a younger process has no rate yet.
  if (age_seconds >= 2 * tick_seconds) set_fault_rates(row, stat, {}, age_seconds);
  return row;
}

bool is_same_process(const ProcessRow& left, const ProcessRow& right) {
  return left.stat && right.stat && left.stat->start_ticks == right.stat->start_ticks;
}

std::optional<double> stall_share(const std::optional<MemoryStall>& first,
                                  const std::optional<MemoryStall>& last, double seconds) {
  if (!first || !last || seconds <= 0) return std::nullopt;
  return std::clamp((last->total_seconds - first->total_seconds) / seconds, 0.0, 1.0);
}

void add_to_cgroup(ProcessRow& sum, const ProcessRow& row) {
  ++sum.processes;
  if (sum.resctrl_group != row.resctrl_group) sum.resctrl_group.clear();
  if (sum.resctrl_group.empty()) sum[traffic].reset();
  for (const ProcessFigure figure : {resident, huge, swap, touched, faults, major_faults, misses}) {
    const auto so_far = sum[figure];
    const auto part = row[figure];
    sum[figure] = so_far && part ? std::optional(*so_far + *part) : std::nullopt;
  }
  if (sum.unavailable.empty() && !row.unavailable.empty())
    sum.unavailable = fmt::format("process {}: {}", row.id, row.unavailable);
}

std::vector<ProcessRow> scan_processes(const Machine& machine, const std::vector<int>& named) {
  const std::string uptime = machine.read("/proc/uptime").value_or("");
  const double uptime_seconds = parse_double(uptime.substr(0, uptime.find(' '))).value_or(0);
  std::vector<ProcessRow> rows;
  std::set<int> processes;
  for (const int id : named) processes.insert(process_of(machine, id).value_or(id));
  for (const int process :
       named.empty() ? all_processes(machine) : std::vector(processes.begin(), processes.end())) {
    ProcessRow row = read_process(machine, process, uptime_seconds);
    if (!named.empty() || row[resident]) rows.push_back(std::move(row));
  }
  return rows;
}

Stalls read_stalls(const Machine& machine, const std::vector<ProcessRow>& rows) {
  Stalls stalls;
  for (const ProcessRow& row : rows) {
    if (row.cgroup && !stalls.contains(row.cgroup->path))
      stalls[row.cgroup->path] = stall_of(machine, *row.cgroup);
  }
  return stalls;
}

}  // namespace

ProcessScan scan_now(Kernel& kernel, const Machine& machine, const std::vector<int>& named) {
  ProcessScan scan{.time = kernel.now()};
  scan.rows = scan_processes(machine, named);
  scan.stalls = read_stalls(machine, scan.rows);
  for (ProcessRow& row : scan.rows) {
    if (const auto own = row.cgroup ? scan.stalls.at(row.cgroup->path) : std::nullopt)
      row[stall] = own->share_of_10_seconds;
  }
  return scan;
}

std::vector<ProcessRow> rows_between(const ProcessScan& before, ProcessScan now) {
  const double seconds = to_seconds(now.time - before.time);
  std::map<int, const ProcessRow*> earlier;
  for (const ProcessRow& row : before.rows) {
    if (row[resident]) earlier[row.id] = &row;
  }
  std::erase_if(now.rows,
                [&](const ProcessRow& row) { return !row[resident] && earlier.contains(row.id); });
  for (ProcessRow& row : now.rows) {
    if (!row.stat || !row[resident]) continue;
    const auto old = earlier.find(row.id);
    const bool is_old = old != earlier.end() && is_same_process(*old->second, row);
    set_fault_rates(row, row.stat.value_or(ProcessStat{}),
                    is_old ? old->second->stat.value_or(ProcessStat{}) : ProcessStat{}, seconds);
    if (is_old) earlier.erase(old);
    const std::string path = row.cgroup.value_or(MemoryCgroup{}).path;
    row[stall] = before.stalls.contains(path)
                     ? stall_share(before.stalls.at(path), now.stalls[path], seconds)
                     : std::nullopt;
  }
  for (const auto& [id, row] : earlier)
    now.rows.push_back({.id = id, .stat = row->stat, .unavailable = has_exited});
  return std::move(now.rows);
}

std::string why_closed(const Machine& machine, const ProcessRow& row) {
  if (!process_memory(machine, row.id)) return has_exited;
  if (!machine.read("/proc/self/smaps_rollup"))
    return "this kernel has no smaps_rollup, which came with Linux 4.14";
  return "it is not yours, or is protected; sudo shows the rest";
}

void add_huge_pages(const Machine& machine, ProcessRow& row) {
  if (!row[resident] || row[huge]) return;
  const auto hugetlb_bytes = static_cast<double>(row.hugetlb_bytes);
  if (row[resident] < hugetlb_bytes + huge_page_bytes) {
    row[huge] = hugetlb_bytes;
  } else if (const auto pages = process_pages(machine, row.id)) {
    row[huge] = hugetlb_bytes + static_cast<double>(pages->transparent_huge_bytes);
  } else {
    row.unavailable = why_closed(machine, row);
  }
}

void add_nodes(const Machine& machine, std::span<ProcessRow> rows) {
  const auto nodes = numa_nodes(machine);
  for (ProcessRow& row : rows) {
    const auto bytes = row[resident];
    if (!bytes || nodes.empty()) continue;
    row.nodes = nodes.size() == 1 ? NodeBytes{{nodes[0].id, static_cast<std::uint64_t>(*bytes)}}
                                  : process_nodes(machine, row.id);
    if (!row.nodes) row.unavailable = why_closed(machine, row);
  }
}

std::vector<ProcessRow> summed_by_cgroup(const std::vector<ProcessRow>& rows) {
  std::vector<ProcessRow> sums;
  std::map<std::string, std::size_t> indices;
  for (const ProcessRow& row : rows) {
    if (!row[resident]) continue;
    const auto [index, is_new] =
        indices.try_emplace(row.cgroup.value_or(MemoryCgroup{}).path, sums.size());
    if (is_new) {
      sums.push_back({.processes = 0, .cgroup = row.cgroup, .resctrl_group = row.resctrl_group});
      sums.back().figures.fill(0);
      for (const ProcessFigure shared : {stall, traffic}) sums.back()[shared] = row[shared];
    }
    add_to_cgroup(sums[index->second], row);
  }
  return sums;
}

void sort_by(std::vector<ProcessRow>& rows, ProcessFigure figure) {
  std::ranges::sort(rows, std::greater{}, [&](const ProcessRow& row) {
    return std::tuple{row[figure], row[resident], -row.id};
  });
}

}  // namespace bytelane
