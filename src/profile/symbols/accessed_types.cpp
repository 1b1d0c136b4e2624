#include <map>
#include <set>

#include "profile/evidence/terms.hpp"
#include "profile/symbols/fields.hpp"
#include "profile/symbols/layouts.hpp"
#include "profile/symbols/variables.hpp"

namespace bytelane::profile {
namespace {

constexpr std::uint64_t most_unrolling = 8;
constexpr std::uint32_t least_vector_bytes = 16;
// This many scattered accesses to an array of numbers hardly ever fit one struct member by chance.
constexpr std::size_t telling_touches = 4;

struct TypeFit {
  AccessedType accessed;
  bool is_member_named = false;  // in the source line
};

// Offsets count from a block's start only where its allocation was seen.
bool has_known_start(const DataClues& clues) {
  return clues.block_bytes || !clues.allocated_at.empty();
}

std::uint64_t stride_of(const DataClues& clues) {
  return magnitude(clues.stride_bytes.value_or(0));
}

bool steps_over_whole(const Type& type, const DataClues& clues) {
  const auto bytes = type.bytes();
  return bytes && stride_of(clues) % *bytes == 0;
}

// One instruction reads the same member of every element.
std::optional<TypeFit> fit_by_offsets(const Type& type, const DataClues& clues,
                                      const Tokens& line) {
  const auto layout = block_of(type, clues.block_bytes);
  if (!layout) return std::nullopt;
  std::optional<Field> first;
  for (const Touch& touch : clues.touches) {
    const auto field = field_at(*layout, touch);
    if (!field || !field->is_exact || (first && first->members != field->members)) return {};
    first = field;
  }
  const bool may_stride = !layout->repeats || steps_over_whole(type, clues);
  if (!may_stride && !(first && first->has_index)) return std::nullopt;
  const auto is_named = [&](std::string_view member) { return mentions(line, member); };
  const bool is_member_named = first ? is_named(first->members.front())
                                     : std::ranges::any_of(type.members(), is_named, &Member::name);
  return TypeFit{{*layout, ""}, is_member_named};
}

// The members that the line names and that are of the size that was touched.
std::vector<std::string> named_fields(const Type& type, const DataClues& clues,
                                      const Tokens& line) {
  std::vector<std::string> fields;
  for (const Member& member : type.members()) {
    const Type value = innermost_element(member.type);
    const bool is_array = value.bytes() != member.type.bytes();
    if (!mentions(line, member.name) || (!is_array && !steps_over_whole(type, clues))) continue;
    if (clues.touches.empty() || value.is_record() || value.bytes() == clues.touches[0].bytes) {
      fields.push_back(type.name() + "::" + std::string(member.name));
    }
  }
  return fields;
}

std::optional<TypeFit> fit_by_names(const Type& type, const DataClues& clues, const Tokens& line) {
  const std::vector<std::string> fields = named_fields(type, clues, line);
  if (fields.empty()) return std::nullopt;
  return TypeFit{{{type.name(), type, std::nullopt}, fields.size() == 1 ? fields[0] : ""}, true};
}

// Whether an array of these numbers or pointers would explain the access too.
bool could_be_array_of(const Type& scalar, const DataClues& clues) {
  const auto bytes = scalar.bytes();
  if (!bytes || clues.block_bytes.value_or(0) % *bytes != 0) return false;
  return steps_over_whole(scalar, clues) && std::ranges::all_of(clues.touches, [&](auto touch) {
           return touch.bytes == *bytes || touch.bytes >= least_vector_bytes;
         });
}

// Whether the struct explains something that an array of numbers would leave to chance.
bool outweighs_scalars(const Type& type, const DataClues& clues) {
  const std::uint64_t bytes = type.bytes().value_or(0);
  const std::uint64_t stride = stride_of(clues);
  if (clues.block_bytes == bytes) return true;
  if (clues.touches.empty() || bytes <= clues.touches[0].bytes) return false;
  if (stride != 0) {
    return stride % bytes == 0 && stride / bytes <= most_unrolling &&
           stride > most_unrolling * clues.touches[0].bytes;
  }
  std::set<std::uint64_t> offsets;
  std::set<std::uint64_t> offsets_in_element;
  for (const Touch& touch : clues.touches) {
    offsets.insert(touch.offset);
    offsets_in_element.insert(touch.offset % bytes);
  }
  return offsets.size() >= telling_touches && offsets_in_element.size() == 1 &&
         bytes >= telling_touches * clues.touches[0].bytes;
}

// Each once, by name.
std::map<std::string, Type> reachable_types(const DebugFrame& frame, const DataClues& clues,
                                            const std::optional<Tokens>& line) {
  std::map<std::string, Type> types;
  for (const Variable& variable : variables_of(frame, line)) {
    // A struct that is a variable lies on the stack.
    if (!has_known_start(clues) && !variable.is_member && has_fields(variable.type)) {
      types.emplace(variable.type.name(), variable.type);
    }
    if (variable.is_member && variable.type.is_array()) continue;  // a part of its struct
    for (const Type& type : referents_of(variable.type)) {
      if (!type.is_array()) types.emplace(type.name(), type);
    }
  }
  return types;
}

}  // namespace

std::optional<AccessedType> accessed_type(const DebugFrame& frame, const DataClues& clues) {
  const std::optional<Tokens> line = tokens_at(frame.source);
  const Tokens tokens = line.value_or(Tokens());
  std::vector<TypeFit> fits;
  bool could_be_scalars = false;
  for (const auto& [name, type] : reachable_types(frame, clues, line)) {
    if (!has_fields(type)) {
      could_be_scalars = could_be_scalars || could_be_array_of(type, clues);
    } else if (auto fit =
                   (has_known_start(clues) ? fit_by_offsets : fit_by_names)(type, clues, tokens)) {
      fits.push_back(std::move(*fit));
    }
  }
  if (std::ranges::any_of(fits, &TypeFit::is_member_named)) {
    std::erase_if(fits, [](const TypeFit& fit) { return !fit.is_member_named; });
  }
  if (fits.size() != 1 || fits.front().accessed.layout.name.empty()) return std::nullopt;
  const TypeFit& fit = fits.front();
  const bool is_doubtful = could_be_scalars || !fit.is_member_named;
  if (is_doubtful && !outweighs_scalars(fit.accessed.layout.element, clues)) return std::nullopt;
  return fit.accessed;
}

}  // namespace bytelane::profile
