#pragma once

#include <array>

#include "analysis/finding.hpp"
#include "processes/memory_shortage.hpp"
#include "processes/proc_files.hpp"
#include "system/topology.hpp"

namespace bytelane {

enum class ProcessFigure : std::uint8_t {
  resident,
  huge,
  swap,
  touched,
  faults,
  major_faults,
  stall,
  misses,
  traffic
};
// As --sort takes them, and as JSON has them.
inline constexpr std::array process_sort_names{"resident", "huge",  "swap",   "touched", "faults",
                                               "major",    "stall", "misses", "traffic"};
inline constexpr std::array process_figure_keys{
    "resident_bytes", "huge_bytes",        "swap_bytes",
    "touched_bytes",  "faults_per_second", "major_faults_per_second",
    "stall_share",    "misses_per_second", "group_bytes_per_second"};

// One process, or the sum of a cgroup's.
struct ProcessRow {
  [[nodiscard]] auto& operator[](ProcessFigure figure) {
    return figures.at(static_cast<std::size_t>(figure));
  }
  [[nodiscard]] auto operator[](ProcessFigure figure) const {
    return figures.at(static_cast<std::size_t>(figure));
  }

  int id = 0;
  int processes = 1;
  std::optional<ProcessStat> stat;
  std::optional<MemoryCgroup> cgroup;
  std::string resctrl_group;
  std::uint64_t hugetlb_bytes = 0;
  std::array<std::optional<double>, process_figure_keys.size()> figures;
  std::optional<NodeBytes> nodes;
  std::string unavailable;  // why figures are missing
};

struct ProcessList {
  std::vector<ProcessRow> rows;
  std::size_t all_rows = 0;       // with those that are not shown
  std::optional<double> seconds;  // of the period; without one, rates are since each process began
  bool is_by_cgroup = false;
  bool has_working_set = false;
  std::vector<CacheLevel> caches;
  std::vector<Finding> findings;
};

using Stalls = std::map<std::string, std::optional<MemoryStall>>;  // by cgroup

struct ProcessScan {
  std::vector<ProcessRow> rows;
  Stalls stalls;
  Nanoseconds time{};
};

// Reads only the cheap figures. A named process always gets a row; with none named, kernel threads
// and exited processes are left out.
[[nodiscard]] ProcessScan scan_now(Kernel& kernel, const Machine& machine,
                                   const std::vector<int>& named);
// The rows of `now`, with their rates since `before`. Those that have exited keep a row.
[[nodiscard]] std::vector<ProcessRow> rows_between(const ProcessScan& before, ProcessScan now);

// These cost a walk of the process's page tables.
void add_huge_pages(const Machine& machine, ProcessRow& row);
void add_nodes(const Machine& machine, std::span<ProcessRow> rows);

[[nodiscard]] std::vector<ProcessRow> summed_by_cgroup(const std::vector<ProcessRow>& rows);
// The largest first, and those without the figure last.
void sort_by(std::vector<ProcessRow>& rows, ProcessFigure figure);
// Why a file of the process could not be used.
[[nodiscard]] std::string why_closed(const Machine& machine, const ProcessRow& row);

}  // namespace bytelane
