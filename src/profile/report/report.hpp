#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/finding.hpp"
#include "base/machine_facts.hpp"
#include "profile/evidence/terms.hpp"

// What `where` found, in names and lines. Every string may come from the user's program or files.
namespace bytelane::profile {

enum class MemoryVerdict : std::uint8_t { memory_bound, not_memory_bound, inconclusive };

inline constexpr std::array verdict_names{"memory-bound", "not-memory-bound", "inconclusive"};

// Empty strings and a line of 0 are unknown.
struct SourcePlace {
  std::string function;
  std::string file;
  int line = 0;
  std::string library;                  // the path of the program or library; none for a JIT's code
  std::optional<std::uint64_t> offset;  // in it, as addr2line takes it
  auto operator<=>(const SourcePlace&) const = default;
};

struct ObjectRow {
  Storage storage = Storage::heap;
  std::string name;       // a global's symbol, a mapped file's path, "[heap]", "[stack]"
  std::string type;       // "std::vector<Particle>"
  SourcePlace allocated;  // for a global, only its library and offset
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint64_t> allocations;
  std::optional<std::uint64_t> block_bytes;  // where all blocks have one size
  bool is_size_estimated = false;            // bytes and allocations, from a sample of the blocks
  double share = 0;
  AccessShape shape;            // at the site that waits longest for it
  bool is_shared_line = false;  // that site waits for another core, not for memory
};

struct SiteRow {
  SourcePlace place;
  std::string source_text;  // that line, trimmed
  double share = 0;
  std::optional<std::size_t> object;
  std::string field;  // "Particle::mass"
  AccessShape shape;
  bool writes = false;
  bool is_shared_line = false;
};

struct SharingRow {
  int thread = 0;
  std::string field;
  std::uint64_t offset_bytes = 0;  // in its block
  std::uint32_t bytes = 0;
  bool writes = false;
  SourcePlace place;
};

// A finding about a site, with its fix.
struct Diagnosis {
  Finding finding;
  std::size_t site = 0;
  double share = 0;
  std::vector<SharingRow> threads;  // for false_sharing and contended_line
};

struct FoldedStack {
  std::vector<std::string> functions;  // the outermost first
  std::optional<std::size_t> object;
  double share = 0;
};

struct Report {
  Sampler sampler = Sampler::lookahead;
  std::string subject;       // the command line, "process 123" or the file's name
  bool is_attached = false;  // to processes that were running, so that the user chose the length
  int exit_status = 0;
  MachineFacts machine;  // unknown for a file
  std::optional<double> seconds;
  // Shares are fractions of this or, where it is not known, of the sampled loads' total latency.
  std::optional<double> cpu_seconds;
  std::optional<double> kernel_seconds;
  std::uint64_t samples = 0;
  std::optional<double> memory_share;
  std::optional<double> memory_share_low;  // its 95% interval, from the number of samples alone
  std::optional<double> memory_share_high;
  MemoryVerdict verdict = MemoryVerdict::inconclusive;
  std::string reason;                        // why it is inconclusive, as a sentence
  std::optional<double> needed_cpu_seconds;  // the run length that would decide, if one would
  std::vector<ObjectRow> objects;            // the largest share first
  std::vector<SiteRow> sites;                // likewise
  std::vector<Diagnosis> diagnoses;          // likewise
  std::vector<Finding> notes;
  std::optional<BurstCounts> bursts;
  std::vector<FoldedStack> stacks;
  std::map<std::string, std::vector<std::string>> sources;  // the lines of the sites' files
};

}  // namespace bytelane::profile
