#pragma once

#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "system/kernel.hpp"
#include "system/machine.hpp"

namespace bytelane {

// What a plan's thread and cgroup counters are attached to.
struct Attachment {
  std::vector<int> threads{0};  // 0 = the caller
  bool with_children = false;
  bool from_exec = false;  // thread counters start by themselves when the thread executes a program
  std::string cgroup_directory;
};

// One group in the kernel. Thread counters have one for each thread.
struct OpenGroup {
  std::vector<KernelDescriptor> descriptors;  // the leader first
  std::vector<std::size_t> counters;
  bool read_whole = false;
  bool starts_at_exec = false;
};

// Opens the counters, disabled, and writes into the plan what the kernel would not do.
// A refused counter does not affect the others.
[[nodiscard]] std::vector<OpenGroup> open_counters(Kernel& kernel, const Machine& machine,
                                                   Plan& plan, const Attachment& attachment);

// False if the kernel would not; the plan then says so.
bool start_group(Kernel& kernel, const OpenGroup& group, Plan& plan);
// Replaces a running group of a whole CPU by one that counts from zero. False if the old one stays.
[[nodiscard]] bool reopen_group(Kernel& kernel, OpenGroup& group, const Plan& plan);

}  // namespace bytelane
