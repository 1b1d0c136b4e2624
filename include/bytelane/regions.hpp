#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/count.hpp"
#include "bytelane/detail/seam.hpp"
#include "bytelane/error.hpp"

namespace bytelane {

namespace detail {
class ProfileState;
struct RegionNode;
}  // namespace detail

struct RegionCount : Count {
  std::optional<double> per_item;
  // The measurement's own cost, already taken off `value`, which stops at zero.
  std::optional<double> overhead;
};

// One thread's part in a region.
struct RegionThread {
  int id = 0;  // the kernel's, as gettid() gives it
  std::uint64_t calls = 0;
  std::uint64_t items = 0;
  std::uint64_t bytes = 0;
  std::optional<double> seconds;
  std::optional<double> bytes_per_second;
  std::vector<RegionCount> counts;
};

// All runs of one name inside one parent, on all threads. Its counts include its children's.
struct RegionResult {
  std::string name;
  std::string path;  // "outer/inner"
  std::size_t depth = 0;
  std::uint64_t calls = 0;  // that have ended
  std::size_t threads = 0;
  std::uint64_t items = 0;
  std::vector<RegionCount> counts;
  // NOLINTBEGIN(readability-redundant-member-init): else -Wextra warns of each field left out
  // Wall time. For several threads it is an estimate, or none if their overlap is unknown.
  std::optional<double> seconds{};
  std::uint64_t bytes = 0;  // as declared
  std::optional<double> bytes_per_second{};
  std::optional<double> utilization{};  // of the report's limit
  std::vector<RegionThread> each_thread{};
  // NOLINTEND(readability-redundant-member-init)
};

struct RegionReport {
  std::vector<RegionResult> regions;  // each before its children
  ReadPath read_path = ReadPath::system_call;
  std::vector<Note> notes;
  // The best rate that `bytelane bench --save` has measured on this machine.
  std::optional<double> limit_bytes_per_second{};  // NOLINT(readability-redundant-member-init)
};

[[nodiscard]] std::string to_table(const RegionReport& report);
[[nodiscard]] std::string to_json(const RegionReport& report);

// The events that regions count, and their totals. Any thread may use it. It must outlive them.
class Profile {
 public:
  static constexpr std::string_view default_events = "task-clock,page-faults,{cycles,instructions}";

  // Takes events and throws as Counters does. With "" it only takes the time, which works anywhere.
  explicit Profile(std::string_view events = default_events);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  // Of the runs that have ended, at any time.
  [[nodiscard]] RegionReport report() const;

  Profile(detail::Seam seam, std::string_view events);  // not part of the API

 private:
  friend class Region;
  std::unique_ptr<detail::ProfileState> state_;
};

// Counts the calling thread from here to the end of the scope. After a thread's first run of a
// name, it allocates nothing and takes no lock.
class Region {
 public:
  [[nodiscard]] Region(Profile& profile, std::string_view name, std::uint64_t items = 0);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  // Bytes, rows, requests: whatever the per-item figures are to be divided by.
  void add_items(std::uint64_t items) noexcept { items_ += items; }
  // What the region reads and writes, as you count it. The report derives the bandwidth from it.
  void add_bytes(std::uint64_t bytes) noexcept { bytes_ += bytes; }

 private:
  detail::RegionNode* node_ = nullptr;
  std::uint64_t items_;
  std::uint64_t bytes_ = 0;
};

}  // namespace bytelane
