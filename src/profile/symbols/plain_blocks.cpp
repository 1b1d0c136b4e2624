#include <fmt/format.h>

#include "profile/symbols/fields.hpp"
#include "profile/symbols/layouts.hpp"
#include "profile/symbols/variables.hpp"

namespace bytelane::profile {
namespace {

// Nothing if they differ.
Type common_type_of(const std::vector<Type>& types) {
  const auto is_like_first = [&](const Type& type) { return type.name() == types.front().name(); };
  return !types.empty() && std::ranges::all_of(types, is_like_first) ? types.front() : Type();
}

Type assigned_type(const DebugFrame& frame, const Tokens& line, const AllocationText& text) {
  if (text.target == "return") return referent_of({*frame.info, frame.function().type()});
  std::vector<Type> types;
  for (const Variable& variable : variables_of(frame, line)) {
    const std::vector<Type> referents = referents_of(variable.type);
    if (variable.name == text.target && text.dereferences < referents.size()) {
      types.push_back(referents[text.dereferences]);
    }
  }
  return common_type_of(types);
}

Type named_type(const DebugFrame& frame, const AllocationText& text) {
  if (text.type.empty()) return {};
  std::vector<Type> types;
  for (const Die& die : frame.info->named_in(frame.unit, text.type)) {
    if (die.tag() != DW_TAG_variable) types.emplace_back(*frame.info, die);
  }
  return common_type_of(types);
}

// Without the source, only a block of exactly one struct's size is evidence enough.
std::optional<Layout> layout_from_size(const DebugFrame& frame, std::uint64_t block_bytes) {
  std::vector<Type> types;
  for (const Variable& variable : variables_of(frame, std::nullopt)) {
    const Type target = referent_of(variable.type);
    const auto bytes = target.bytes();
    if (variable.type.is_pointer() && bytes && block_bytes % *bytes == 0) types.push_back(target);
  }
  const Type type = common_type_of(types);
  if (!type.is_record() || type.bytes() != block_bytes) return std::nullopt;
  return block_of(type, block_bytes);
}

}  // namespace

std::optional<Layout> block_of(const Type& element, std::optional<std::uint64_t> block_bytes) {
  const auto bytes = element.bytes();
  const std::string name = element.name();
  if (!bytes || name.empty()) return std::nullopt;
  if (block_bytes == bytes || ends_in_flexible_array(element))
    return Layout{name, element, 0, false};
  const std::uint64_t cookie_bytes = element.array_cookie_bytes();
  if (!block_bytes) {
    return Layout{name, element,
                  cookie_bytes == 0 ? std::optional<std::uint64_t>(0) : std::nullopt};
  }
  const std::uint64_t first_offset = *block_bytes % *bytes == 0 ? 0 : cookie_bytes;
  if (*block_bytes <= first_offset || (*block_bytes - first_offset) % *bytes != 0) return {};
  const std::size_t inner_counts = element.is_array() ? name.find('[') : name.size();
  return Layout{
      fmt::format("{}[{}]{}", name.substr(0, inner_counts), (*block_bytes - first_offset) / *bytes,
                  name.substr(std::min(inner_counts, name.size()))),
      element, first_offset};
}

std::optional<Layout> layout_from_allocation(const DebugFrame& frame,
                                             std::optional<std::uint64_t> block_bytes) {
  const auto line = tokens_at(frame.source);
  if (!line) return block_bytes ? layout_from_size(frame, *block_bytes) : std::nullopt;
  const auto text = read_allocation(*line);
  if (!text) return std::nullopt;
  // A type that the line names comes first: in "Base* shape = new Circle" the variable tells less.
  Type element = named_type(frame, *text);
  if (!element) element = assigned_type(frame, *line, *text);
  const auto bytes = element.bytes();
  // A buffer of bytes is as often a pool of other things.
  if (!bytes || *bytes == 1 || element.name().empty()) return std::nullopt;
  switch (text->count) {
    case AllocationText::Count::one:
      if (block_bytes.value_or(*bytes) != *bytes) return std::nullopt;
      return block_of(element, bytes);
    case AllocationText::Count::one_and_more:
      return element.is_record() && ends_in_flexible_array(element) ? block_of(element, bytes)
                                                                    : std::nullopt;
    case AllocationText::Count::new_array: {
      const std::uint64_t cookie_bytes = element.array_cookie_bytes();
      auto layout = block_bytes ? block_of(element, *block_bytes - cookie_bytes)
                                : Layout{element.name() + "[]", element};
      if (layout) layout->first_offset = cookie_bytes;
      return layout;
    }
    case AllocationText::Count::unknown:
      break;
  }
  return block_of(element, block_bytes);
}

}  // namespace bytelane::profile
