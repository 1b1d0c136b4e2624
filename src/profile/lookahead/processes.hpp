#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "profile/lookahead/heap.hpp"
#include "profile/lookahead/records.hpp"

namespace bytelane::profile {

struct SampledProcess {
  int id = 0;
  AddressSpace space;
  BlockMap heap;
  BlockMap mappings;
  int missed_roll_calls = 0;
  int vain_map_readings = 0;
  std::map<std::uint64_t, std::uint64_t> stacks;  // by their top: the lowest address in use

  void note_stack(AddressRange used);
};

// The object that holds an address, as far as is known at the time of the sample.
struct Owner {
  DataPlace place;
  // Only a sample of the small blocks is recorded, and this is how many the block stands for. It is
  // 0 if the object was guessed from a neighbouring block, which leaves the offset unknown. None
  // for all other memory.
  std::optional<std::uint32_t> small_block_weight;

  [[nodiscard]] bool is_guess() const { return small_block_weight == 0; }
};

// What each process has mapped and allocated.
class SampledProcesses {
 public:
  // The text of a process's /proc/PID/maps; empty once it has ended.
  using MapsReader = std::function<std::string(int process_id)>;

  SampledProcesses(Binaries& binaries, MapsReader read_maps)
      : binaries_(&binaries), read_maps_(std::move(read_maps)) {}

  void start(std::uint32_t serial, const StartRecord& record);
  [[nodiscard]] SampledProcess* find(std::uint32_t serial);
  // Its memory no longer counts as in use.
  void end(SampledProcess& process);
  // Forgets a process once it is gone at two calls in a row. The delay lets its last records be
  // read.
  void call_roll(const std::function<bool(int process_id)>& is_alive);

  void allocate(SampledProcess& process, const AllocationRecord& record,
                std::span<const std::byte> stack);
  void release(SampledProcess& process, const ReleaseRecord& record);
  [[nodiscard]] CallStack stack_of(SampledProcess& process, const FrameRegisters& frame,
                                   std::span<const std::byte> stack);
  [[nodiscard]] std::optional<Owner> owner_of(const SampledProcess& process, std::uint64_t address,
                                              std::uint64_t stack_pointer);

  [[nodiscard]] const std::vector<DataObject>& objects_with_sizes();

 private:
  Binaries* binaries_;
  MapsReader read_maps_;
  std::map<std::uint32_t, SampledProcess> processes_;  // by serial number
  ObjectTable objects_;
  ObjectSizes sizes_;
};

}  // namespace bytelane::profile
