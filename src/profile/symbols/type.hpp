#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profile/symbols/debug_info.hpp"

namespace bytelane::profile {

struct Member;

// A type, seen through its typedefs and qualifiers. An empty one is void, or unknown.
class Type {
 public:
  Type() = default;
  Type(DebugInfo& info, Die die);

  explicit operator bool() const { return static_cast<bool>(die_); }
  [[nodiscard]] bool is_record() const { return die_.is_record(); }
  [[nodiscard]] bool is_union() const { return die_.tag() == DW_TAG_union_type; }
  [[nodiscard]] bool is_array() const { return die_.tag() == DW_TAG_array_type; }
  [[nodiscard]] bool is_pointer() const;  // or a reference
  // A class of the C++ or Rust standard library.
  [[nodiscard]] bool is_standard() const;

  [[nodiscard]] std::string name() const;
  // Without namespaces or template arguments: "vector".
  [[nodiscard]] std::string_view bare_name() const;
  [[nodiscard]] std::optional<std::uint64_t> bytes() const;
  [[nodiscard]] std::optional<std::uint64_t> count() const;  // of an array's elements

  // What a pointer points to, or an array holds.
  [[nodiscard]] Type target() const;
  [[nodiscard]] Type template_argument(std::size_t index) const;
  // Its data, with that of its base classes and of its nameless structs.
  [[nodiscard]] std::vector<Member> members() const;
  // What `new T[n]` puts before the first element.
  [[nodiscard]] std::uint64_t array_cookie_bytes() const;

 private:
  // A unit may only declare a struct that another defines.
  [[nodiscard]] Die definition() const;
  [[nodiscard]] std::string name_of_leaf() const;

  DebugInfo* info_ = nullptr;
  Die die_;
  Die alias_;                  // the typedef to name it by, if any
  std::size_t dimension_ = 0;  // one entry describes all of an array's dimensions
};

struct Member {
  std::string_view name;
  Type type;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> bit_field_bytes;
};

// `die` is a class or a function.
[[nodiscard]] Type template_argument_of(DebugInfo& info, const Die& die, std::size_t index);

// What an object is made of, and where in its block that lies.
struct Layout {
  std::string name;
  Type element;
  std::optional<std::uint64_t> first_offset = 0;
  bool repeats = true;
};

}  // namespace bytelane::profile
