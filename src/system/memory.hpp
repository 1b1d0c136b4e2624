#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "system/machine.hpp"

namespace bytelane {

inline constexpr std::size_t huge_page_bytes = 2U << 20U;
[[nodiscard]] std::size_t page_bytes();

// The "key: 12 kB" line of /proc/meminfo and its like.
[[nodiscard]] std::optional<std::uint64_t> meminfo_bytes(std::string_view text,
                                                         std::string_view key);

// The free memory, or what this process's cgroups have left if that is less.
[[nodiscard]] std::uint64_t usable_memory_bytes(const Machine& machine);
// Throws if `bytes` exceed the free memory or what this process's cgroups have left.
void require_memory(const Machine& machine, std::uint64_t bytes, std::string_view purpose);

enum class PageSize : std::uint8_t { small, huge_if_granted };

// Anonymous memory that no thread has touched yet. A forked command does not inherit it.
class Mapping {
 public:
  Mapping(std::size_t bytes, PageSize pages);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  // Aligned to a huge page, with at least one more mapped behind the end.
  [[nodiscard]] std::byte* data() const { return data_; }
  // Pages that are touched later come from this node. Returns errno, or 0.
  [[nodiscard]] int bind_to_node(int node) const;
  // The share of the touched memory that is in huge pages; none where the kernel does not say.
  [[nodiscard]] std::optional<double> huge_page_fraction() const;

 private:
  std::size_t mapped_bytes_;
  void* mapped_;
  std::byte* data_;
};

}  // namespace bytelane
