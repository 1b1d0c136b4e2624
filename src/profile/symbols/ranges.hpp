#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profile/symbols/binary.hpp"

namespace bytelane::profile {

// Finds values by address. Ranges may overlap.
template <typename Value>
class RangeIndex {
 public:
  struct Entry {
    AddressRange range;
    Value value;
    std::uint64_t farthest_end = 0;  // of this entry and all before it
  };

  RangeIndex() = default;
  explicit RangeIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::sort(entries_, {}, start_of);
    std::uint64_t farthest_end = 0;
    for (Entry& entry : entries_) {
      farthest_end = std::max(farthest_end, entry.range.end);
      entry.farthest_end = farthest_end;
    }
  }

  // The entries that contain the address, the one that starts last first.
  [[nodiscard]] std::vector<const Entry*> at(std::uint64_t address) const {
    std::vector<const Entry*> found;
    auto entry = std::ranges::upper_bound(entries_, address, {}, start_of);
    while (entry != entries_.begin() && std::prev(entry)->farthest_end > address) {
      --entry;
      if (entry->range.contains(address)) found.push_back(&*entry);
    }
    return found;
  }

 private:
  static std::uint64_t start_of(const Entry& entry) { return entry.range.start; }

  std::vector<Entry> entries_;
};

// These two search a map whose keys are start addresses, and whose ranges do not overlap.
template <typename Map>
[[nodiscard]] auto first_ending_after(Map& by_start, std::uint64_t address) {
  const auto next = by_start.upper_bound(address);
  const bool is_inside = next != by_start.begin() && std::prev(next)->second.range.end > address;
  return is_inside ? std::prev(next) : next;
}

template <typename Map>
[[nodiscard]] const auto* value_holding(const Map& by_start, std::uint64_t address) {
  const auto entry = first_ending_after(by_start, address);
  return entry != by_start.end() && entry->first <= address ? &entry->second : nullptr;
}

}  // namespace bytelane::profile
