#pragma once

#include <set>
#include <thread>

#include "analysis/finding.hpp"
#include "analysis/window.hpp"
#include "processes/proc_files.hpp"

namespace bytelane {

// What was seen of a command's processes while they ran, since nothing of it is left afterwards.
struct MemorySeen {
  struct Process {
    std::string name;
    ProcessMemory memory;
    std::uint64_t minor_faults = 0;
    std::uint64_t huge_bytes = 0;
  };

  Process largest;        // at the largest size for which smaps_rollup was read
  Process most_faulting;  // at the last look
  std::uint64_t most_swap_bytes = 0;

  // None unless the largest was seen at half the peak or more.
  [[nodiscard]] std::optional<double> huge_share(double peak_resident_bytes) const;
};

// Looks at a process and its descendants from a thread of its own, ever less often.
class MemoryWatch {
 public:
  explicit MemoryWatch(int process);
  // Ends the watching.
  [[nodiscard]] MemorySeen finish();

 private:
  void watch(const std::stop_token& stop);
  void find_descendants();
  void look_at(int process);

  Machine machine_;
  int root_;
  std::set<int> family_;
  std::set<int> known_;
  MemorySeen seen_;
  std::chrono::steady_clock::time_point next_close_look_;
  std::jthread thread_;  // last, so that it ends first
};

// Findings that need no counters.
[[nodiscard]] std::vector<Finding> memory_findings(const Machine& machine,
                                                   const CommandUsage& usage,
                                                   const MemorySeen& seen);

}  // namespace bytelane
