#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace bytelane::profile {

struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool contains(std::uint64_t address) const {
    return address >= start && address < end;
  }
  [[nodiscard]] std::uint64_t bytes() const { return end - start; }
  auto operator<=>(const AddressRange&) const = default;
};

struct SourceFrame {
  std::string function;  // demangled, without parameters; empty if unknown
  std::string file;      // absolute where the debug information allows; empty if unknown
  int line = 0;
};

struct Global {
  std::string name;  // demangled
  AddressRange range;
};

class DebugInfo;
struct UnwindRule;

// A program or a shared library. Addresses are its link-time ones, as addr2line takes them. Debug
// information is read only when first asked for, and only the parts that are needed. Its const
// functions fill caches, so only one thread may use it at a time.
class Binary {
 public:
  // Opens the file at once, so that it may be deleted later. One that cannot be read, or is not
  // that `inode` (0 = any), gives only its path.
  Binary(std::string path, std::uint64_t inode);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_readable() const { return contents_ != nullptr; }
  [[nodiscard]] std::string build_id() const;  // in hexadecimal; empty if it has none
  // The address of the first byte of an executable mapping that starts at this offset in the file.
  [[nodiscard]] std::optional<std::uint64_t> address_of_code(std::uint64_t file_offset) const;
  // The address range of all its segments, .bss included.
  [[nodiscard]] AddressRange extent() const;
  // From `address` to the end of its segment; empty outside one.
  [[nodiscard]] std::span<const std::byte> bytes_at(std::uint64_t address) const;
  // From symbols or, in a stripped file, from the unwinding tables.
  [[nodiscard]] std::optional<AddressRange> function_at(std::uint64_t address) const;
  [[nodiscard]] std::optional<Global> global_at(std::uint64_t address) const;
  // The innermost inlined function first. One frame with only a name where there are only symbols,
  // and none where no symbol covers the address.
  [[nodiscard]] std::vector<SourceFrame> frames_at(std::uint64_t address) const;

  // The address range of its executable segments.
  [[nodiscard]] AddressRange code_extent() const;
  // Overwritten in place since it was opened. It then tells only what it has already read.
  [[nodiscard]] bool has_changed() const;
  // Null where the unwinding tables lead to no caller.
  [[nodiscard]] const UnwindRule* unwind_rule_at(std::uint64_t address) const;
  // Null if it has none.
  [[nodiscard]] DebugInfo* debug_info() const;

 private:
  class Contents;

  std::string path_;
  std::unique_ptr<Contents> contents_;  // null if unreadable
};

// Code or data in a binary; without one, such as a JIT's code, the address in the process.
struct Location {
  const Binary* binary = nullptr;
  std::uint64_t address = 0;
  auto operator<=>(const Location&) const = default;
};

// The instruction first, then each caller. A caller's address lies inside its call instruction.
using CallStack = std::vector<Location>;

// Opens each file once, and owns it.
class Binaries {
 public:
  [[nodiscard]] const Binary& open(const std::string& path, std::uint64_t inode);

 private:
  std::map<std::pair<std::string, std::uint64_t>, std::unique_ptr<Binary>> files_;
  std::vector<std::unique_ptr<Binary>> overwritten_;  // locations still point to them
};

}  // namespace bytelane::profile
