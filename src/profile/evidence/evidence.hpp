#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "profile/evidence/terms.hpp"
#include "profile/symbols/data_types.hpp"

// What any sampler hands to the report: addresses and shares, not yet names and lines.
namespace bytelane::profile {

using ObjectId = std::uint32_t;  // an index into Evidence::objects

struct DataObject {
  Storage storage = Storage::mapping;
  std::string name;                // a global's symbol, a mapped file's path, "[heap]"; or empty
  std::optional<Location> global;  // its first byte
  CallStack allocated_at;          // empty where that was not seen
  std::optional<std::uint64_t> bytes;        // the most that was in use at once
  std::optional<std::uint64_t> allocations;  // the blocks that made up those bytes
  std::optional<std::uint64_t> block_bytes;  // where all have one size
  // The interval around that peak in which it had live blocks, on a clock that counts allocation
  // events and has nothing to do with addresses.
  AddressRange held_during;
  bool is_size_estimated = false;  // from a sample of the allocations
};

// Time that one instruction, reached through one stack, waited for one object.
struct Wait {
  CallStack stack;
  std::optional<ObjectId> object;
  double share = 0;
  AccessShape shape;
  std::vector<Touch> touches;  // a small sample
  bool writes = false;
  bool is_shared_line = false;  // it waited for another core, not for memory
};

struct LineUser {
  int thread = 0;
  CallStack stack;
  Touch touch;
  bool writes = false;
  ObjectId object = 0;  // a line may hold several small ones
};

// A cache line that threads on different CPUs used at the same time, while one of them wrote it.
struct SharedLine {
  double share = 0;
  bool is_false_sharing = false;  // no thread uses bytes that another writes
  std::vector<LineUser> users;
};

struct Evidence {
  Sampler sampler = Sampler::lookahead;
  std::optional<double> seconds;  // elapsed
  // Shares are fractions of this, which includes kernel time. Where it is not known, as in a file
  // of hardware samples, they are fractions of the sampled loads' total latency.
  std::optional<double> cpu_seconds;
  std::optional<double> kernel_seconds;
  double unsampled_share = 0;  // of the CPU time: user code that could not be sampled or judged
  std::uint64_t samples = 0;
  std::vector<DataObject> objects;
  std::vector<Wait> waits;
  std::vector<SharedLine> shared_lines;  // their time is among the waits too
  std::optional<BurstCounts> bursts;
  std::vector<Finding> notes;  // the limits of the method, and what was missed
};

}  // namespace bytelane::profile
