#include "profile/report/object_rows.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace bytelane::profile {
namespace {

constexpr std::size_t most_named_objects = 300;  // each may need more debug information read

// Large blocks of different sizes are different arrays, even if one helper allocates them all.
std::uint64_t array_bytes_of(const DataObject& object) {
  const std::uint64_t blocks = std::max<std::uint64_t>(object.allocations.value_or(1), 1);
  const std::uint64_t bytes = object.bytes.value_or(0) / blocks;
  return bytes >= least_array_bytes ? bytes : 0;
}

class Grouping {
 public:
  std::size_t name(const DataObject& object) {
    ObjectRow row{.storage = object.storage,
                  .name = object.name,
                  .bytes = object.bytes,
                  .allocations = object.allocations,
                  .block_bytes = object.block_bytes,
                  .is_size_estimated = object.is_size_estimated};
    if (object.global) row.allocated = source_place_of({.location = *object.global});
    if (!object.allocated_at.empty()) {
      const CodePlace place = allocating_place(object.allocated_at);
      row.allocated = source_place_of(place);
      const CallStack inner = inner_frames(object.allocated_at, place);
      SourcePlace line = row.allocated;
      if (line.line != 0) line.offset.reset();
      const auto [entry, is_new] = by_line_.try_emplace(
          {object.storage, array_bytes_of(object), line, line.line == 0 ? inner : CallStack()},
          rows.size());
      by_frames_.try_emplace({array_bytes_of(object), inner}, entry->second);
      if (!is_new) {
        add_size(entry->second, object);
        return entry->second;
      }
    }
    rows.push_back(std::move(row));
    held_during_.push_back(object.held_during);
    return rows.size() - 1;
  }

  // Adds the object to an existing row with the same call frames, which needs no debug information.
  std::optional<std::size_t> join_named(const DataObject& object) {
    std::pair key(array_bytes_of(object), object.allocated_at);
    for (; !key.second.empty(); key.second.pop_back()) {
      const auto entry = by_frames_.find(key);
      if (entry == by_frames_.end()) continue;
      add_size(entry->second, object);
      return entry->second;
    }
    return std::nullopt;
  }

  std::vector<ObjectRow> rows;

 private:
  // Only what was held at the same time adds up.
  void add_size(std::size_t at, const DataObject& object) {
    AddressRange& held = held_during_[at];
    if (object.held_during.end <= held.start || object.held_during.start >= held.end) return;
    held = {std::max(held.start, object.held_during.start),
            std::min(held.end, object.held_during.end)};
    ObjectRow& row = rows[at];
    if (row.block_bytes != object.block_bytes) row.block_bytes.reset();
    row.bytes = row.bytes.value_or(0) + object.bytes.value_or(0);
    row.allocations = row.allocations.value_or(0) + object.allocations.value_or(0);
    row.is_size_estimated = row.is_size_estimated || object.is_size_estimated;
  }

  // The frames from the innermost up to `place`. A function without a name may be a wrapper of
  // malloc, so then its caller is included.
  static CallStack inner_frames(const CallStack& stack, const CodePlace& place) {
    const auto own = std::ranges::find(stack, place.location);
    return {stack.begin(),
            std::ranges::next(own, place.source.function.empty() ? 2 : 1, stack.end())};
  }

  std::vector<AddressRange> held_during_;  // for each row: when all its objects were live together
  std::map<std::tuple<Storage, std::uint64_t, SourcePlace, CallStack>, std::size_t> by_line_;
  std::map<std::pair<std::uint64_t, CallStack>, std::size_t> by_frames_;
};

template <typename Share>
std::vector<std::size_t> largest_first(std::size_t count, Share share_of) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return std::pair(-share_of(at), at); });
  return order;
}

}  // namespace

SourcePlace source_place_of(const CodePlace& place) {
  SourcePlace source{place.source.function, place.source.file, place.source.line};
  if (place.location.binary != nullptr) {
    source.library = place.location.binary->path();
    source.offset = place.location.address;
  }
  return source;
}

DataClues clues_about(const DataObject& object) {
  return {.global = object.global,
          .allocated_at = object.allocated_at,
          .block_bytes = object.block_bytes};
}

ObjectRows object_rows_of(const Evidence& evidence, double least_share) {
  std::vector<double> shares(evidence.objects.size());
  for (const Wait& wait : evidence.waits) {
    if (wait.object) shares.at(*wait.object) += wait.share;
  }
  Grouping grouping;
  ObjectRows result{.row_of = std::vector<std::optional<std::size_t>>(shares.size())};
  std::size_t named = 0;
  for (const std::size_t id : largest_first(shares.size(), [&](auto at) { return shares[at]; })) {
    const DataObject& object = evidence.objects[id];
    auto row = grouping.join_named(object);
    if (!row && shares[id] > 0 && named++ < most_named_objects) row = grouping.name(object);
    if (row) grouping.rows[*row].share += shares[id];
    result.row_of[id] = row;
  }

  std::vector<std::optional<std::size_t>> new_positions(grouping.rows.size());
  for (const std::size_t at :
       largest_first(grouping.rows.size(), [&](auto row) { return grouping.rows[row].share; })) {
    if (grouping.rows[at].share < least_share && !result.rows.empty()) break;
    new_positions[at] = result.rows.size();
    result.rows.push_back(grouping.rows[at]);
  }
  for (auto& row : result.row_of) {
    if (row) row = new_positions[*row];
  }
  return result;
}

}  // namespace bytelane::profile
