#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "bytelane/error.hpp"
#include "profile/evidence/sharing.hpp"
#include "profile/hardware/data_source.hpp"
#include "profile/hardware/script_text.hpp"
#include "profile/timer/address_history.hpp"
#include "profile/timer/process_table.hpp"
#include "profile/timer/sampled_access.hpp"

namespace bytelane::profile {

// Sums up a recording's lines as they come, in bounded space.
class HardwareTally {
 public:
  HardwareTally(Binaries& binaries, BuildIds build_ids, std::filesystem::file_time_type recorded);

  void add(const ScriptLine& line);
  // Throws Error if the lines held no loads with latencies.
  [[nodiscard]] Evidence evidence() const;

 private:
  struct Site {
    double cycles = 0;
    AddressHistory addresses;
    LoopReading loop;
    std::set<Touch> touches;
    std::uint32_t access_bytes = 0;
    bool writes = false;
  };
  // The instruction, the object, and whether it waited for another core.
  using SiteKey = std::tuple<Location, std::optional<ObjectId>, bool>;

  void add_mapping(int process, const RecordedMapping& mapping);
  void add_sample(const ScriptLine& line, const MemorySample& sample);
  void add_wait(const SiteKey& key, const LineUse& use, double cycles);
  [[nodiscard]] Location code_at(int process, std::uint64_t ip);
  [[nodiscard]] const Blame& instruction_at(const Location& location);
  [[nodiscard]] std::vector<Finding> notes() const;

  Binaries* binaries_;
  BuildIds build_ids_;
  std::filesystem::file_time_type recorded_;
  ProcessTable processes_;
  AddressSpace kernel_space_;
  std::optional<BlameCache> instructions_;
  ObjectTable objects_;
  SharingDetector sharing_;
  std::map<SiteKey, Site> sites_;
  std::map<LineId, double> shared_cycles_;
  std::set<std::string> unusable_files_;  // only the first few
  std::uint64_t samples_ = 0;
  std::uint64_t loads_ = 0;
  std::uint64_t kernel_samples_ = 0;
  std::uint64_t lost_records_ = 0;
  bool has_only_hits_ = true;
  double cycles_ = 0;
  double unjudged_cycles_ = 0;
  std::optional<double> first_seconds_;
  double last_seconds_ = 0;
};

// For a recording without memory samples.
[[nodiscard]] Error no_memory_samples();

}  // namespace bytelane::profile
