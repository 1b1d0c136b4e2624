#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "profile/evidence/object_table.hpp"
#include "profile/symbols/ranges.hpp"

namespace bytelane::profile {

struct Block {
  AddressRange range;
  ObjectId object = 0;
  std::uint32_t weight = 1;  // the blocks that it stands for
  bool is_counted = true;    // not in a forked copy, nor after its process has ended
};

// How much each object holds, over all processes.
class ObjectSizes {
 public:
  void add(const Block& block);
  void remove(const Block& block);
  // Sets the most that each held at once.
  void fill(ObjectTable& objects) const;

 private:
  struct Amount {
    std::uint64_t bytes = 0;
    std::uint64_t blocks = 0;
    std::uint64_t noted_blocks = 0;
    AddressRange events;  // from its first allocation until its last block is freed
  };
  struct Size {
    Amount live;
    Amount most;
    std::uint64_t just_added_bytes = 0;
    std::optional<std::uint64_t> block_bytes;
    bool has_one_size = true;
  };

  std::unordered_map<ObjectId, Size> sizes_;
  std::uint64_t events_ = 0;
};

// The recorded heap blocks, or mappings, of one process.
class BlockMap {
 public:
  // Drops any block that the new one overlaps, since its release must have been missed.
  void add(const Block& block, ObjectSizes& sizes);
  void release(std::uint64_t address, ObjectSizes& sizes);
  // As munmap, which may leave the ends of a mapping.
  void cut(AddressRange range, ObjectSizes& sizes);
  // The blocks stay known, but no longer count as in use.
  void disown(ObjectSizes& sizes);
  [[nodiscard]] BlockMap inherited() const;

  [[nodiscard]] const Block* holding(std::uint64_t address) const {
    return value_holding(blocks_, address);
  }
  // A sampled block nearby. One of the unrecorded blocks that it stands for may well hold the
  // address.
  [[nodiscard]] const Block* neighbour_of(std::uint64_t address) const;
  [[nodiscard]] std::size_t size() const { return blocks_.size(); }

 private:
  std::map<std::uint64_t, Block> blocks_;  // by their start
};

}  // namespace bytelane::profile
