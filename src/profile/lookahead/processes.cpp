#include "profile/lookahead/processes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "profile/symbols/unwind.hpp"

namespace bytelane::profile {
namespace {

constexpr std::size_t most_frames = 32;
constexpr int most_vain_map_readings = 4;  // between two calls of call_roll()
constexpr std::size_t most_stacks = 4096;
constexpr std::size_t most_small_blocks = 1'000'000;  // of one process

// Without repeated frames, a recursive function gives a few distinct stacks instead of thousands.
CallStack without_repeats(const CallStack& stack) {
  CallStack distinct;
  for (const Location& location : stack) {
    if (std::ranges::find(distinct, location) == distinct.end()) distinct.push_back(location);
  }
  return distinct;
}

}  // namespace

void SampledProcess::note_stack(AddressRange used) {
  if (used.start >= used.end || (stacks.size() >= most_stacks && !stacks.contains(used.end)))
    return;
  std::uint64_t& start = stacks.try_emplace(used.end, used.start).first->second;
  start = std::min(start, used.start);
}

void SampledProcesses::start(std::uint32_t serial, const StartRecord& record) {
  SampledProcess process{.id = record.process_id, .space = AddressSpace(*binaries_)};
  if (const SampledProcess* parent = find(record.forked_from)) {
    process.space = parent->space;
    process.heap = parent->heap.inherited();
    process.mappings = parent->mappings.inherited();
  }
  for (auto entry = processes_.begin(); entry != processes_.end();) {
    const bool is_replaced = entry->second.id == record.process_id || entry->first == serial;
    if (is_replaced) end(entry->second);
    entry = is_replaced ? processes_.erase(entry) : std::next(entry);
  }
  processes_.emplace(serial, std::move(process));
}

SampledProcess* SampledProcesses::find(std::uint32_t serial) {
  const auto entry = processes_.find(serial);
  return entry == processes_.end() ? nullptr : &entry->second;
}

// The blocks stay known: a daemon's child may yet ask for a copy of them.
void SampledProcesses::end(SampledProcess& process) {
  for (BlockMap* blocks : {&process.heap, &process.mappings}) blocks->disown(sizes_);
}

void SampledProcesses::call_roll(const std::function<bool(int)>& is_alive) {
  for (auto& [serial, process] : processes_) {
    process.vain_map_readings = 0;
    process.missed_roll_calls = is_alive(process.id) ? 0 : process.missed_roll_calls + 1;
    if (process.missed_roll_calls == 1) end(process);
  }
  std::erase_if(processes_, [](const auto& entry) { return entry.second.missed_roll_calls >= 2; });
}

CallStack SampledProcesses::stack_of(SampledProcess& process, const FrameRegisters& frame,
                                     std::span<const std::byte> stack) {
  const StackCopy copy{frame.ip, frame.stack_pointer, frame.frame_pointer, 0, stack};
  bool is_cut_short = false;
  CallStack frames = unwind(process.space, copy, most_frames, &is_cut_short);
  if (is_cut_short && process.vain_map_readings < most_vain_map_readings) {
    process.space.map_all(read_maps_(process.id));
    const std::size_t frames_before = frames.size();
    frames = unwind(process.space, copy, most_frames);
    if (frames.size() == frames_before) ++process.vain_map_readings;
  }
  return frames;
}

void SampledProcesses::allocate(SampledProcess& process, const AllocationRecord& record,
                                std::span<const std::byte> stack) {
  const AddressRange range{record.address, record.address + record.bytes};
  const bool is_one_too_many =
      record.bytes < least_array_bytes && process.heap.size() >= most_small_blocks;
  if (range.end <= range.start || record.weight == 0 || is_one_too_many) return;
  CallStack frames = without_repeats(stack_of(process, record.frame, stack));
  const Binary* agent = frames.front().binary;
  std::erase_if(frames, [&](const Location& location) { return location.binary == agent; });
  if (record.is_mapping == 0) {
    process.heap.add({range, objects_.allocated_by(Storage::heap, frames), record.weight}, sizes_);
    return;
  }
  process.mappings.cut(range, sizes_);
  // An allocator's arena does not belong to whichever line made it grow.
  const Binary* caller = frames.empty() ? nullptr : frames.front().binary;
  const std::string library(caller == nullptr ? "" : file_name_of(caller->path()));
  const ObjectId object = library.starts_with("lib") && contains(library, "malloc")
                              ? objects_.mappings_called("[heap of " + library + "]")
                              : objects_.allocated_by(Storage::mapping, frames);
  process.mappings.add({range, object}, sizes_);
}

void SampledProcesses::release(SampledProcess& process, const ReleaseRecord& record) {
  if (record.mapping_bytes == 0) {
    process.heap.release(record.address, sizes_);
  } else if (record.address + record.mapping_bytes > record.address) {
    process.mappings.cut({record.address, record.address + record.mapping_bytes}, sizes_);
  }
}

std::optional<Owner> SampledProcesses::owner_of(const SampledProcess& process,
                                                std::uint64_t address,
                                                std::uint64_t stack_pointer) {
  if (const Block* block = process.heap.holding(address)) {
    const bool is_large = block->weight == 1 && block->range.bytes() >= least_array_bytes;
    return Owner{{block->object, address - block->range.start},
                 is_large ? std::nullopt : std::optional(block->weight)};
  }
  if (const Block* block = process.mappings.holding(address)) {
    const Mapping* mapping = process.space.mapping_at(address);
    std::string& name = objects_.at(block->object).name;
    if (mapping != nullptr && name.empty() && mapping->path.starts_with('/') &&
        !mapping->path.starts_with("/dev/zero")) {
      name = mapping->path;
    }
    return Owner{{block->object, address - block->range.start}};
  }
  if (const auto stack = process.stacks.upper_bound(address);
      stack != process.stacks.end() && address >= stack->second) {
    stack_pointer = address;
  }
  const Mapping* mapping = process.space.mapping_at(address);
  const bool may_be_heap = (mapping == nullptr || mapping->inode == 0) &&
                           process.space.locate(address).binary == nullptr;
  if (const Block* block = may_be_heap ? process.heap.neighbour_of(address) : nullptr) {
    return Owner{{block->object}, 0};
  }
  const auto place = objects_.place_of(process.space, address, stack_pointer);
  if (!place) return std::nullopt;
  if (objects_.at(place->object).name == "[heap]") return Owner{*place, 0};
  return Owner{*place};
}

const std::vector<DataObject>& SampledProcesses::objects_with_sizes() {
  sizes_.fill(objects_);
  return objects_.objects();
}

}  // namespace bytelane::profile
