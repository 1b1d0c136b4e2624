#pragma once

#include "processes/process_list.hpp"

namespace bytelane {

// The largest processes, for a screen that is drawn again and again.
class ProcessPanel {
 public:
  // Both must outlive it. With no ids and no cgroup's directory, it takes all processes.
  ProcessPanel(Kernel& kernel, const Machine& machine, std::vector<int> named,
               std::string cgroup_directory);
  // With the rates since the last call.
  [[nodiscard]] ProcessList next();

 private:
  [[nodiscard]] ProcessScan scan() const;

  Kernel* kernel_;
  const Machine* machine_;
  std::vector<int> named_;
  std::string cgroup_directory_;
  ProcessScan last_;
  std::map<int, ProcessRow> close_looks_;  // cached huge pages and NUMA nodes
  Nanoseconds looked_at_{};
};

}  // namespace bytelane
