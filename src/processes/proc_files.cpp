#include "processes/proc_files.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "system/memory.hpp"

namespace bytelane {
namespace {

std::optional<std::string> proc_file(const Machine& machine, int process, std::string_view name) {
  auto text = machine.read_bytes(fmt::format("/proc/{}/{}", process, name));
  return text && !text->empty() ? text : std::nullopt;
}

// Where the main thread has exited, the memory shows only under the others.
std::optional<std::string> memory_file(const Machine& machine, int process, std::string_view name,
                                       std::string_view mark) {
  if (auto text = proc_file(machine, process, name); text && contains(*text, mark)) return text;
  const auto threads = machine.list(fmt::format("/proc/{}/task", process));
  if (threads.size() < 2) return std::nullopt;
  const std::string& other =
      threads.back() == std::to_string(process) ? threads.front() : threads.back();
  auto text = proc_file(machine, process, fmt::format("task/{}/{}", other, name));
  return text && contains(*text, mark) ? text : std::nullopt;
}

}  // namespace

std::optional<ProcessStat> parse_process_stat(std::string_view text) {
  // The name may hold blanks and brackets.
  const auto open = text.find('(');
  const auto close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = words(text.substr(close + 1));
  constexpr std::size_t first_field = 3;  // as proc(5) numbers them
  constexpr std::uint64_t kernel_thread_flag = 0x200000;
  if (fields.size() <= 39 - first_field) return std::nullopt;
  const auto number = [&](std::size_t field) {
    return parse_unsigned(fields[field - first_field]).value_or(0);
  };
  return ProcessStat{.name = std::string(text.substr(open + 1, close - open - 1)),
                     .state = fields[0].front(),
                     .parent = static_cast<int>(number(4)),
                     .is_kernel_thread = (number(9) & kernel_thread_flag) != 0,
                     .minor_faults = number(10),
                     .children_minor_faults = number(11),
                     .major_faults = number(12),
                     .start_ticks = number(22),
                     .last_cpu = static_cast<int>(number(39))};
}

std::optional<ProcessStat> process_stat(const Machine& machine, int process) {
  return parse_process_stat(proc_file(machine, process, "stat").value_or(""));
}

std::optional<int> process_of(const Machine& machine, int thread) {
  const std::string status = proc_file(machine, thread, "status").value_or("");
  return parse_int(keyed_value(status, "Tgid").value_or(""));
}

std::optional<ProcessMemory> process_memory(const Machine& machine, int process) {
  const auto status = memory_file(machine, process, "status", "\nVmRSS:");
  if (!status) return std::nullopt;
  std::string_view lines = std::string_view(*status).substr(status->find("\nVm"));
  lines = lines.substr(0, lines.find("\nThreads:"));
  const std::uint64_t resident = meminfo_bytes(lines, "VmRSS").value_or(0);
  const std::uint64_t hugetlb = meminfo_bytes(lines, "HugetlbPages").value_or(0);
  return ProcessMemory{
      resident + hugetlb, meminfo_bytes(lines, "VmHWM").value_or(resident) + hugetlb,
      meminfo_bytes(lines, "RssAnon").value_or(resident), hugetlb, meminfo_bytes(lines, "VmSwap")};
}

std::optional<ProcessPages> process_pages(const Machine& machine, int process) {
  const auto rollup = memory_file(machine, process, "smaps_rollup", "\nReferenced:");
  if (!rollup) return std::nullopt;
  ProcessPages pages{.referenced_bytes = meminfo_bytes(*rollup, "Referenced").value_or(0)};
  for (const char* key : {"AnonHugePages", "ShmemPmdMapped", "FilePmdMapped"})
    pages.transparent_huge_bytes += meminfo_bytes(*rollup, key).value_or(0);
  return pages;
}

// "7f00 default anon=3 N0=2 N1=1 kernelpagesize_kB=4"
NodeBytes parse_numa_maps(std::string_view text) {
  constexpr std::string_view size_key = "kernelpagesize_kB=";
  NodeBytes nodes;
  for (const auto line : split(text, '\n')) {
    const auto fields = words(line);
    if (fields.empty()) continue;
    const auto kibibytes = fields.back().starts_with(size_key)
                               ? parse_unsigned(fields.back().substr(size_key.size()))
                               : std::nullopt;
    for (const auto field : fields) {
      const auto equals = field.find('=');
      if (!field.starts_with('N') || equals == std::string_view::npos) continue;
      const auto node = parse_int(field.substr(1, equals - 1));
      const auto pages = parse_unsigned(field.substr(equals + 1));
      if (node && pages) nodes[*node] += *pages * (kibibytes ? *kibibytes * 1024 : page_bytes());
    }
  }
  return nodes;
}

std::optional<NodeBytes> process_nodes(const Machine& machine, int process) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  const auto text = machine.read_bytes(fmt::format("/proc/{}/numa_maps", process), most_bytes);
  if (!text || text->empty() || text->size() >= most_bytes) return std::nullopt;
  return parse_numa_maps(*text);
}

std::vector<int> all_processes(const Machine& machine) {
  std::vector<int> processes;
  for (const std::string& name : machine.list("/proc")) {
    if (const auto id = parse_int(name)) processes.push_back(*id);
  }
  return processes;
}

}  // namespace bytelane
