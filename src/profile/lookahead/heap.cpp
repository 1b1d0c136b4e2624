#include "profile/lookahead/heap.hpp"

#include <utility>

namespace bytelane::profile {

void ObjectSizes::add(const Block& block) {
  Size& size = sizes_[block.object];
  const std::uint64_t bytes = block.range.bytes();
  if (size.live.blocks == 0) size.live.events = {++events_, ~0ULL};
  size.live.bytes += bytes * block.weight;
  size.live.blocks += block.weight;
  ++size.live.noted_blocks;
  size.just_added_bytes = bytes;
  size.has_one_size = size.has_one_size && size.block_bytes.value_or(bytes) == bytes;
  size.block_bytes = bytes;
}

void ObjectSizes::remove(const Block& block) {
  if (!block.is_counted) return;
  Size& size = sizes_[block.object];
  const std::uint64_t bytes = block.range.bytes();
  // A growing array holds its old and its new block only for a moment.
  const bool has_grown = std::exchange(size.just_added_bytes, 0) > bytes &&
                         (size.live.blocks == 2 || bytes >= least_array_bytes);
  if (!has_grown && size.live.bytes > size.most.bytes) size.most = size.live;
  size.live.bytes -= bytes * block.weight;
  size.live.blocks -= block.weight;
  --size.live.noted_blocks;
  if (size.live.blocks == 0 && size.most.events.start == size.live.events.start) {
    size.most.events.end = ++events_;
  }
}

void ObjectSizes::fill(ObjectTable& objects) const {
  for (const auto& [id, size] : sizes_) {
    const Amount& most = size.live.bytes > size.most.bytes ? size.live : size.most;
    DataObject& object = objects.at(id);
    object.bytes = most.bytes;
    object.allocations = most.blocks;
    object.held_during = most.events;
    object.is_size_estimated = most.blocks != most.noted_blocks;
    if (size.has_one_size) object.block_bytes = size.block_bytes;
    if (most.blocks == 1) object.block_bytes = most.bytes;
  }
}

void BlockMap::add(const Block& block, ObjectSizes& sizes) {
  auto entry = first_ending_after(blocks_, block.range.start);
  while (entry != blocks_.end() && entry->first < block.range.end) {
    sizes.remove(entry->second);
    entry = blocks_.erase(entry);
  }
  blocks_.emplace_hint(entry, block.range.start, block);
  if (block.is_counted) sizes.add(block);
}

void BlockMap::release(std::uint64_t address, ObjectSizes& sizes) {
  if (const auto node = blocks_.extract(address)) sizes.remove(node.mapped());
}

void BlockMap::cut(AddressRange range, ObjectSizes& sizes) {
  for (auto entry = first_ending_after(blocks_, range.start);
       entry != blocks_.end() && entry->first < range.end;
       entry = first_ending_after(blocks_, range.start)) {
    Block rest = entry->second;
    const AddressRange whole = rest.range;
    release(whole.start, sizes);
    for (const AddressRange end :
         {AddressRange{whole.start, range.start}, {range.end, whole.end}}) {
      rest.range = end;
      if (end.start < end.end) add(rest, sizes);
    }
  }
}

void BlockMap::disown(ObjectSizes& sizes) {
  for (auto& [start, block] : blocks_) {
    sizes.remove(block);
    block.is_counted = false;
  }
}

BlockMap BlockMap::inherited() const {
  BlockMap copy = *this;
  for (auto& [start, block] : copy.blocks_) block.is_counted = false;
  return copy;
}

const Block* BlockMap::neighbour_of(std::uint64_t address) const {
  const auto after = blocks_.upper_bound(address);
  const Block* nearest = nullptr;
  double least_spans = 8;  // a span is a block's size times its weight
  const auto consider = [&](const Block& block, std::uint64_t distance_bytes) {
    const double spans = static_cast<double>(distance_bytes) /
                         (static_cast<double>(block.range.bytes()) * block.weight);
    if (block.weight == 1 || spans >= least_spans) return;
    least_spans = spans;
    nearest = &block;
  };
  if (after != blocks_.end()) consider(after->second, after->first - address);
  if (after != blocks_.begin())
    consider(std::prev(after)->second, address - std::prev(after)->first);
  return nearest;
}

}  // namespace bytelane::profile
