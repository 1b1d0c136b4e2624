#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/symbols/binary.hpp"

namespace bytelane::profile {

// Damaged debug information can nest without end, or refer to itself.
inline constexpr int most_die_depth = 64;

// A DWARF debugging information entry (DIE). An empty one returns empty results. Attributes are
// also sought in the declaration or the inlined original that an entry refers to.
class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& entry) : entry_(entry) {}

  explicit operator bool() const { return entry_.addr != nullptr; }
  bool operator==(const Die& other) const { return id() == other.id(); }
  // Grows in the order of the entries of a unit.
  [[nodiscard]] const void* id() const { return entry_.addr; }
  // Null if empty, which libdw takes as an error.
  [[nodiscard]] Dwarf_Die* handle() const { return *this ? &entry_ : nullptr; }

  [[nodiscard]] int tag() const { return *this ? dwarf_tag(&entry_) : 0; }
  [[nodiscard]] bool has_own(unsigned attribute) const;
  [[nodiscard]] std::string_view text(unsigned attribute) const;
  [[nodiscard]] std::optional<std::uint64_t> number(unsigned attribute) const;
  [[nodiscard]] Die reference(unsigned attribute) const;
  // The path that DW_AT_decl_file or DW_AT_call_file stands for.
  [[nodiscard]] std::string file(unsigned attribute) const;

  [[nodiscard]] std::string_view name() const { return text(DW_AT_name); }
  [[nodiscard]] std::string_view linkage_name() const;
  [[nodiscard]] Die type() const { return reference(DW_AT_type); }
  // The entry that declares it, inside its namespace or class.
  [[nodiscard]] Die declaration() const;
  [[nodiscard]] Die unit() const;
  [[nodiscard]] bool is_record() const;  // a struct, class or union
  [[nodiscard]] bool is_rust() const { return unit().number(DW_AT_language) == DW_LANG_Rust; }

  [[nodiscard]] Die first_child() const;
  [[nodiscard]] Die next_sibling() const;
  [[nodiscard]] std::vector<Die> children() const;
  [[nodiscard]] std::vector<AddressRange> ranges() const;

  // For a compilation unit: a path from its file table, made absolute where it can be.
  [[nodiscard]] std::string full_path(const char* path) const;

 private:
  mutable Dwarf_Die entry_{};  // libdw caches in it
};

// Calls `visit` for each entry below `root`, and looks inside those for which it returns true.
void walk_dies(const Die& root, const std::function<bool(const Die&)>& visit);

}  // namespace bytelane::profile
