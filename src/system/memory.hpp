#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "system/machine.hpp"

namespace bytelane {

[[nodiscard]] std::size_t page_bytes();

// Throws if `bytes` exceed the free memory or what this process's cgroups have left.
void require_memory(const Machine& machine, std::uint64_t bytes, std::string_view purpose);

enum class PageSize : std::uint8_t { small, huge_if_granted };

// Anonymous memory that no thread has touched yet.
class Mapping {
 public:
  Mapping(std::size_t bytes, PageSize pages);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::size_t mapped_bytes_;
  void* mapped_;
  std::byte* data_;
};

}  // namespace bytelane
