#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/snapshot.hpp"
#include "bytelane/count.hpp"
#include "bytelane/detail/mapped_page.hpp"
#include "collect/open_counters.hpp"

namespace bytelane {

// In place of a value that could not be read.
inline constexpr RawValue unreadable_value{.enabled_ns = ~std::uint64_t{0}};
[[nodiscard]] inline bool is_readable(const RawValue& value) {
  return value.enabled_ns != unreadable_value.enabled_ns;
}

// A plan's counters, open on the calling thread and running, with reads that allocate nothing.
class CounterReader {
 public:
  CounterReader(Kernel& kernel, const Machine& machine, Plan plan);

  // With what the kernel refused.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] bool counts_anything() const { return !groups_.empty(); }
  // Takes the counters of whole sockets from `sockets`, which must outlive this.
  void share_sockets_of(const CounterReader& sockets);

  // One value for each counter of the plan. Those of refused counters stay as they are.
  ReadPath read(std::span<RawValue> values) noexcept;
  // Of a counter that is alone in its group, by system call.
  [[nodiscard]] RawValue read_one(std::size_t counter) const noexcept;
  // The first counter's, if it has one.
  [[nodiscard]] const detail::MappedPage* first_page() const;

 private:
  struct Unmap {
    Kernel* kernel;
    int process;
    void operator()(const detail::MappedPage* page) const;
  };

  // What one read() gives.
  struct Group {
    int descriptor = -1;
    bool read_whole = false;
    std::vector<std::size_t> counters;
    std::vector<const detail::MappedPage*> pages;  // of all its counters, or none
  };

  void add_group(Group group, std::span<const KernelDescriptor> descriptors, bool may_map);
  void read_by_call(const Group& group, std::span<RawValue> values) noexcept;

  Kernel* kernel_;
  Plan plan_;
  std::uintptr_t owner_;
  std::vector<OpenGroup> open_groups_;
  std::vector<std::unique_ptr<const detail::MappedPage, Unmap>> pages_;
  std::vector<Group> groups_;
  std::vector<std::uint64_t> buffer_;
};

}  // namespace bytelane
