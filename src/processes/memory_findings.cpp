#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "processes/memory_watch.hpp"
#include "system/memory.hpp"

namespace bytelane {
namespace {

constexpr double least_faults = 10'000;
// Including zeroing the page, a fault takes this long on a fast machine, and far longer in a guest.
constexpr double least_fault_seconds = 0.5e-6;

std::string huge_page_advice(const Machine& machine) {
  constexpr auto setting = "/sys/kernel/mm/transparent_hugepage/enabled";
  const std::string mode = machine.read(setting).value_or("");
  if (contains(mode, "[never]"))
    return fmt::format("allow huge pages: echo madvise | sudo tee {}", setting);
  if (contains(mode, "[always]")) {
    return "allocate it in blocks of several MiB, and see that the allocator does not turn huge "
           "pages off";
  }
  return "ask for huge pages with madvise(MADV_HUGEPAGE), or for glibc's malloc with "
         "GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
}

std::optional<Finding> churn_in(const MemorySeen::Process& process) {
  const auto faults = static_cast<double>(process.minor_faults);
  const double faulted_bytes = faults * static_cast<double>(page_bytes());
  const auto peak_bytes = static_cast<double>(process.memory.peak_resident_bytes);
  if (faults < least_faults || faulted_bytes < 4 * peak_bytes) return std::nullopt;
  return Finding{"memory_churn", Severity::note, process.name,
                 fmt::format("it faulted in at least {}, but never held more than {}, so it maps "
                             "and frees memory again and again",
                             format_bytes(faulted_bytes), format_bytes(peak_bytes)),
                 "reuse the buffers; or have glibc's malloc keep them, with MALLOC_MMAP_MAX_=0 "
                 "MALLOC_TRIM_THRESHOLD_=4000000000"};
}

std::optional<Finding> fault_time_in(const CommandUsage& usage) {
  const double cpu_seconds = usage.user_seconds + usage.system_seconds;
  const double least_seconds = usage.minor_faults * least_fault_seconds;
  // The kernel's time may also be system calls, so the faults must account for a fair part of it.
  if (usage.minor_faults < least_faults || usage.system_seconds < 0.25 * cpu_seconds ||
      least_seconds < 0.05 * usage.system_seconds) {
    return std::nullopt;
  }
  return Finding{
      "page_fault_time", Severity::note, "the command",
      fmt::format(
          "the kernel took {} of the CPU time. {} page faults cost an estimated {} to {} of that",
          format_percent(usage.system_seconds / cpu_seconds), format_count(usage.minor_faults),
          format_seconds(std::min(least_seconds, usage.system_seconds)),
          format_seconds(usage.system_seconds))};
}

}  // namespace

std::vector<Finding> memory_findings(const Machine& machine, const CommandUsage& usage,
                                     const MemorySeen& seen) {
  std::vector<Finding> findings;
  if (seen.most_swap_bytes >= 1U << 20U) {
    findings.push_back(
        {"swapping", usage.major_faults >= 100 ? Severity::warning : Severity::note, "the command",
         fmt::format(
             "up to {} of one process was swapped out, and {} page faults waited for storage",
             format_bytes(static_cast<double>(seen.most_swap_bytes)),
             format_count(usage.major_faults)),
         "give it more memory, or work on less at a time"});
  }
  const auto churn = churn_in(seen.most_faulting);
  if (auto time = fault_time_in(usage)) {
    time->advice = churn ? churn->advice : "touch less memory, or " + huge_page_advice(machine);
    findings.push_back(*time);
  }
  if (churn) findings.push_back(*churn);
  const auto& [name, memory, faults, huge_bytes] = seen.largest;
  if (memory.anonymous_bytes >= 256U << 20U && 10 * huge_bytes < memory.anonymous_bytes) {
    findings.push_back(
        {"no_huge_pages", Severity::note, name,
         fmt::format(
             "of a heap of {}, {} is in huge pages, so scattered accesses will miss the TLB",
             format_bytes(static_cast<double>(memory.anonymous_bytes)),
             huge_bytes == 0 ? "none" : format_bytes(static_cast<double>(huge_bytes))),
         huge_page_advice(machine)});
  }
  return findings;
}

}  // namespace bytelane
