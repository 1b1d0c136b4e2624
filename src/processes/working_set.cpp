#include "processes/working_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "system/affinity.hpp"
#include "system/memory.hpp"

namespace bytelane {
namespace {

void add_last_cpus(const Machine& machine, int process, std::set<int>& cpus) {
  for (const std::string& thread : machine.list(fmt::format("/proc/{}/task", process))) {
    const auto text = machine.read(fmt::format("/proc/{}/task/{}/stat", process, thread));
    if (const auto stat = parse_process_stat(text.value_or(""))) cpus.insert(stat->last_cpu);
  }
}

// A CPU sets a page's bit only when it loads the page into its TLB, and the kernel does not flush
// that when it clears the bits. So the hottest pages would go unseen, unless others push them out.
void crowd_out_tlbs(const std::set<int>& cpus) {
  constexpr std::size_t pages = 16384;
  const Mapping zeros(pages * page_bytes(), PageSize::small);  // only read, so it takes no memory
  for (const int cpu : allowed_cpus()) {
    if (!cpus.contains(cpu)) continue;
    const CpuPin pin(cpu);
    for (std::size_t step = 0; step < 3 * pages; ++step) {
      static_cast<void>(
          *static_cast<const volatile std::byte*>(zeros.data() + (step % pages * page_bytes())));
    }
  }
}

}  // namespace

std::set<int> begin_working_sets(Kernel& kernel, const Machine& machine,
                                 const std::vector<ProcessRow>& rows) {
  std::set<int> begun;
  std::set<int> cpus;
  for (const ProcessRow& row : rows) {
    // Once its main thread has exited, the write succeeds and clears nothing.
    if (!row[ProcessFigure::resident] || !row.stat || row.stat->state == 'Z') continue;
    if (!kernel.write_file(fmt::format("/proc/{}/clear_refs", row.id), "1")) continue;
    begun.insert(row.id);
    add_last_cpus(machine, row.id, cpus);
  }
  crowd_out_tlbs(cpus);
  return begun;
}

void add_working_sets(const Machine& machine, const std::set<int>& begun,
                      std::vector<ProcessRow>& rows) {
  for (ProcessRow& row : rows) {
    if (!row[ProcessFigure::resident]) continue;
    const auto pages = process_pages(machine, row.id);
    if (!pages) {
      row.unavailable = why_closed(machine, row);
      continue;
    }
    row[ProcessFigure::huge] =
        static_cast<double>(pages->transparent_huge_bytes + row.hugetlb_bytes);
    if (!begun.contains(row.id)) {
      row.unavailable =
          "its referenced bits were not cleared: the process has just started, or is not yours";
    } else if (row.hugetlb_bytes > 0) {
      row.unavailable = "the kernel does not tell which of its hugetlbfs pages were touched";
    } else {
      row[ProcessFigure::touched] = static_cast<double>(pages->referenced_bytes);
    }
  }
}

}  // namespace bytelane
