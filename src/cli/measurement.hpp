#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "collect/sampling.hpp"
#include "views/frame_view.hpp"

namespace bytelane::cli {

// What a sampling command asks of the loop.
struct Measurement {
  Plan plan;
  FrameLayout layout;
  Schedule schedule;
  GpuSet* gpus = nullptr;
  std::vector<int> processes;  // to attach to; else thread counters follow the command
  std::string cgroup_directory;
  int runs = 1;
  bool with_dram_baseline = false;
  bool watches_link_health = false;      // even where no traffic can be read
  bool runs_command_unmeasured = false;  // if nothing at all can be counted
};

// Prints the plan for --dry-run; else counts and prints. Returns the exit status.
[[nodiscard]] int measure(const Measurement& measurement, const Machine& machine,
                          const Arguments& arguments, const Environment& environment);

// Prints saved snapshots, of which there are at least two, as a live run would have.
[[nodiscard]] int replay(const Plan& plan, const FrameLayout& layout,
                         const std::function<std::optional<Snapshot>()>& next_snapshot,
                         const Arguments& arguments, const Environment& environment);

// "'make -j8'", cut short if it is long.
[[nodiscard]] std::string quoted_command(const std::vector<std::string>& command);

}  // namespace bytelane::cli
