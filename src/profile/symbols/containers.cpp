#include <fmt/format.h>

#include "profile/symbols/layouts.hpp"
#include "profile/symbols/library_code.hpp"
#include "profile/symbols/names.hpp"

namespace bytelane::profile {
namespace {

// The class of which the frame's function is a method.
Type class_of(const DebugFrame& frame) {
  const std::vector<Die> parents = frame.info->parents_of(frame.function().declaration());
  return parents.empty() || !parents.back().is_record() ? Type()
                                                        : Type(*frame.info, parents.back());
}

std::string instance_name(std::string_view container, const Type& argument) {
  const std::string name = argument.name();
  return argument && !name.empty() ? fmt::format("{}<{}>", container, name) : "";
}

// Where a node of libstdc++'s or libc++'s keeps the user's value.
std::optional<std::uint64_t> value_offset_in(const Type& node) {
  const auto is_value = [](const Member& member) {
    return is_any_of(member.name, {"_M_storage", "__value_"});
  };
  for (const Member& member : node.members()) {
    if (is_value(member)) return member.offset;
    if (member.name != "_M_impl") continue;
    for (const Member& inner : member.type.members()) {
      if (is_value(inner)) return member.offset + inner.offset;
    }
  }
  return std::nullopt;
}

// Whether a node's value is the container's. Clang may only declare the container, so names decide.
bool is_value_of(const Type& container, const Type& value) {
  const bool is_map = container.bare_name().ends_with("map");
  const std::string last = (is_map ? value.template_argument(1) : value).name();
  if (const Type declared = container.template_argument(is_map ? 1 : 0)) {
    return declared.name() == last;
  }
  return container.name().ends_with(fmt::format("{}{}>", is_map ? ' ' : '<', last));
}

// Where the node's own type is lost: just after the links, if that accounts for the node's size.
std::optional<std::uint64_t> offset_after(std::uint64_t link_bytes, const Type& value,
                                          const Type& node) {
  const auto bytes = value.bytes();
  if (!bytes || node.bytes() != (link_bytes + *bytes + 7) / 8 * 8) return std::nullopt;
  return link_bytes;
}

// A container's blocks hold its elements, or nodes around them, or its own tables. GCC merges
// identical functions, so `allocated` may be another type of the same size.
Layout layout_in(const Type& container, const Type& allocated) {
  const std::string name = container.name();
  const std::string_view kind = container.bare_name();
  const Type first = container.template_argument(0);
  if (kind == "vector" && first && first.name() != "bool") return {name, first};
  if (is_any_of(kind, {"vector", "deque", "basic_string"})) {
    return {name, is_value_of(container, allocated) ? allocated : Type()};
  }
  const Type value = allocated.template_argument(0);
  const auto offset = value_offset_in(allocated);
  if (offset && is_value_of(container, value)) return {name, value, offset, false};
  if (kind == "list") return {name, first, offset_after(16, first, allocated), false};
  return {name, {}};
}

bool is_standard_container(const Type& type) {
  return is_any_of(type.bare_name(), {"vector", "deque", "list", "forward_list", "map", "multimap",
                                      "set", "multiset", "unordered_map", "unordered_multimap",
                                      "unordered_set", "unordered_multiset", "basic_string"}) &&
         type.is_standard();
}

// Of nested methods, the outermost is the least likely to have been merged with another type's.
Type outermost_like(Type container, std::span<const DebugFrame> callers) {
  for (const DebugFrame& caller : callers) {
    const Type owner = class_of(caller);
    if (owner.bare_name() != container.bare_name()) break;
    container = owner;
  }
  return container;
}

Layout unique_layout(const Type& made) {
  const std::string name = instance_name("std::unique_ptr", made);
  if (!made.is_array()) return {name, made, 0, false};
  return {name, made.target(), made.target().array_cookie_bytes()};
}

Layout shared_layout(const Type& made, const Type& allocated) {
  const bool is_its_own = allocated.template_argument(0).name() == made.name();
  return {instance_name("std::shared_ptr", made), made,
          is_its_own ? value_offset_in(allocated) : offset_after(16, made, allocated), false};
}

std::optional<Layout> cpp_layout(std::span<const DebugFrame> frames) {
  Type allocated;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const DebugFrame& frame = frames[index];
    const std::string_view function = template_name(frame.function().name());
    const auto made = [&] { return template_argument_of(*frame.info, frame.function(), 0); };
    if (allocated) {
      if (function == "allocate_shared" || function == "make_shared") {
        return shared_layout(made(), allocated);
      }
      const Type owner = class_of(frame);
      if (is_standard_container(owner)) {
        return layout_in(outermost_like(owner, frames.subspan(index)), allocated);
      }
    } else if (function == "allocate") {
      allocated = Type(*frame.info, frame.function().type()).target();
    } else if (function == "make_unique" || function == "make_unique_for_overwrite") {
      return unique_layout(made());
    } else if (!is_allocator_wrapper(frame.source.function)) {
      break;  // a constructor's own allocation, say
    }
  }
  return std::nullopt;
}

Layout rust_box_layout(const Type& boxed) {
  const std::string_view kind = boxed.bare_name();
  if (kind == "ArcInner" || kind == "RcInner") {
    return {instance_name(kind == "RcInner" ? "Rc" : "Arc", boxed.template_argument(0)), boxed, 0,
            false};
  }
  return {instance_name("Box", boxed), boxed, 0, false};
}

// Their entries lie in no order that an offset would reveal.
Layout rust_map_layout(const Type& map) {
  const Type key = map.template_argument(0);
  const std::string value = map.template_argument(1).name();
  if (value == "()") return {instance_name("HashSet", key), {}};
  if (value == "SetValZST") return {instance_name("BTreeSet", key), {}};
  return {fmt::format("{}<{}, {}>", map.bare_name(), key.name(), value), {}};
}

std::optional<Layout> rust_layout(std::span<const DebugFrame> frames) {
  // A RawVec or a Box may turn out to be part of a collection whose method comes later.
  std::optional<Layout> part;
  for (const DebugFrame& frame : frames) {
    const Type owner = class_of(frame);
    const std::string_view kind = owner.bare_name();
    const std::string_view function = template_name(frame.function().name());
    const Type first = template_argument_of(*frame.info, frame.function(), 0);
    const bool is_tree_node = part && part->element.bare_name().ends_with("Node");
    if ((kind == "HashMap" && !part) || (kind == "BTreeMap" && is_tree_node)) {
      return rust_map_layout(owner);
    }
    const bool agrees = !part || (part->repeats && part->element.name() == first.name());
    if ((kind == "Vec" || kind == "VecDeque") && agrees) {
      return Layout{instance_name(kind, first), first};
    }
    if (part) continue;
    // The compiler merges the grow_one of all types of one size, and keeps one type's name.
    if (kind == "RawVec" && function != "grow_one") part = {instance_name("Vec", first), first};
    if (frame.source.file.ends_with("/boxed.rs") && function.starts_with("new")) {
      part = rust_box_layout(first);
    }
  }
  return part;
}

}  // namespace

std::optional<Layout> container_layout(std::span<const DebugFrame> library_frames) {
  if (library_frames.empty()) return std::nullopt;
  auto layout = library_frames.back().function().is_rust() ? rust_layout(library_frames)
                                                           : cpp_layout(library_frames);
  return layout && !layout->name.empty() ? layout : std::nullopt;
}

}  // namespace bytelane::profile
