#include "profile/evidence/sharing.hpp"

#include <algorithm>
#include <cmath>

namespace bytelane::profile {
namespace {

constexpr std::size_t most_lines = 20'000;
constexpr std::size_t most_users = 64;
// Two sample periods at the slowest kernel tick. Data that one thread merely hands on to another is
// seldom seen in both within this time, and never repeatedly.
constexpr double same_time_seconds = 0.02;
constexpr std::uint64_t least_conflicts = 8;

std::uint64_t byte_mask_of(std::uint64_t address, std::uint32_t bytes) {
  const std::uint64_t ones = bytes >= line_bytes ? ~0ULL : (1ULL << bytes) - 1;
  return ones << (address % line_bytes);
}

}  // namespace

LineId line_id_of(int process, const AddressSpace& space, std::uint64_t address) {
  const Mapping* mapping = space.mapping_at(address);
  if (mapping == nullptr || !mapping->is_shared) {
    return {static_cast<std::uint64_t>(process), address / line_bytes};
  }
  return {~mapping->inode, (address - mapping->range.start + mapping->file_offset) / line_bytes};
}

void SharingDetector::add(const LineUse& use, const CallStack& stack) {
  if (lines_.size() >= most_lines && !lines_.contains(use.line)) {
    forget_private_lines(use.time_seconds);
    if (lines_.size() >= most_lines) return;
  }
  Line& line = lines_[use.line];
  const std::uint64_t byte_mask = byte_mask_of(use.address, use.bytes);
  bool conflicts = false;
  bool overlaps = false;
  User* same = nullptr;
  for (User& other : line.users) {
    if (other.user.thread == use.thread) {
      if (other.byte_mask == byte_mask && other.user.writes == use.writes) same = &other;
    } else if (other.cpu != use.cpu && (use.writes || other.user.writes) &&
               std::abs(use.time_seconds - other.last_seconds) <= same_time_seconds) {
      conflicts = true;
      overlaps = overlaps || (other.byte_mask & byte_mask) != 0;
    }
  }
  ++line.uses;
  line.conflicts += conflicts ? 1 : 0;
  line.overlapping_conflicts += overlaps ? 1 : 0;
  line.last_seconds = use.time_seconds;
  if (same == nullptr) {
    same = line.users.size() < most_users
               ? &line.users.emplace_back()
               : &*std::ranges::min_element(line.users, {}, &User::last_seconds);
    const Touch touch{use.place.offset, use.bytes};
    *same = {{use.thread, stack, touch, use.writes, use.place.object}, byte_mask};
  }
  same->cpu = use.cpu;
  same->last_seconds = use.time_seconds;
  ++same->uses;
}

void SharingDetector::forget_private_lines(double now_seconds) {
  if (now_seconds - last_forgetting_seconds_ < same_time_seconds) return;
  last_forgetting_seconds_ = now_seconds;
  std::erase_if(lines_, [&](const auto& entry) {
    return entry.second.conflicts < least_conflicts &&
           now_seconds - entry.second.last_seconds > same_time_seconds;
  });
}

double SharingDetector::conflict_fraction(const LineId& line) const {
  const auto entry = lines_.find(line);
  if (entry == lines_.end() || entry->second.conflicts < least_conflicts) return 0;
  return static_cast<double>(entry->second.conflicts) / static_cast<double>(entry->second.uses);
}

std::vector<SharedLine> SharingDetector::describe(const std::map<LineId, double>& waits,
                                                  double share_per_unit) const {
  std::vector<SharedLine> described;
  for (const auto& [id, waited] : waits) {
    if (conflict_fraction(id) == 0) continue;
    const Line& line = lines_.at(id);
    std::vector<User> users = line.users;
    std::ranges::sort(users, std::greater(), &User::uses);
    SharedLine shared{.share = waited * share_per_unit,
                      .is_false_sharing = line.overlapping_conflicts * 4 < line.conflicts};
    // Leave out rare users, such as the code that initialises the line or reads the result.
    for (const User& user : users) {
      if (user.uses * 10 >= users.front().uses) shared.users.push_back(user.user);
    }
    described.push_back(std::move(shared));
  }
  return described;
}

}  // namespace bytelane::profile
