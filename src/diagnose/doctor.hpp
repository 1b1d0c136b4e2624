#pragma once

#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "sources/dram/dimms/memory_layout.hpp"
#include "system/machine.hpp"

namespace bytelane {

struct SourceReport {
  std::string name;              // "core_counters"
  std::string title;             // "Core counters"
  std::string detail;            // what is there, if it works
  std::vector<Reason> blockers;  // root cause first; none = it works
  std::vector<Reason> limits;    // what does not work although the source does
};

struct DoctorReport {
  std::string cpu;
  std::string kernel_release;
  bool under_hypervisor = false;
  bool probed = false;  // false under a sysroot, where only files can be judged
  bool assumed_ordinary_user = false;
  std::vector<SourceReport> sources;
  std::vector<Finding> findings;  // on PCIe links
  MemoryLayout memory;
  bool memory_is_from_file = false;  // and so maybe another machine's
};

// Tries each source. Files only explain a failure, except under a sysroot, where they are all
// there is.
[[nodiscard]] DoctorReport diagnose(Kernel& kernel, const Machine& machine,
                                    const std::string& nvml_library);

}  // namespace bytelane
