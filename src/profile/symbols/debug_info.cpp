#include "profile/symbols/debug_info.hpp"

#include <elfutils/libdwelf.h>

#include <filesystem>
#include <functional>

#include "profile/symbols/debug_files.hpp"

namespace bytelane::profile {
namespace {

bool is_code_scope(int tag) {
  return tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
         tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

Die inner_scope_at(const Die& scope, std::uint64_t address) {
  Die found;
  walk_dies(scope, [&](const Die& die) {
    if (found || !is_code_scope(die.tag())) return false;
    if (!die.has_own(DW_AT_low_pc) && !die.has_own(DW_AT_ranges)) return true;
    if (dwarf_haspc(die.handle(), address) == 1) found = die;
    return false;
  });
  return found;
}

std::optional<std::uint64_t> static_address_of(const Die& variable) {
  Dwarf_Attribute location{};
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(variable.handle(), DW_AT_location, &location) == nullptr ||
      dwarf_getlocation(&location, &operations, &count) != 0 || count != 1) {
    return std::nullopt;
  }
  if (operations->atom == DW_OP_addr) return operations->number;
  Dwarf_Attribute indexed{};
  Dwarf_Addr address = 0;
  if ((operations->atom != DW_OP_addrx && operations->atom != DW_OP_GNU_addr_index) ||
      dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
      dwarf_formaddr(&indexed, &address) != 0) {
    return std::nullopt;
  }
  return address;
}

std::vector<Die> dies_named(const std::unordered_multimap<std::string_view, Die>& dies,
                            std::string_view name) {
  std::vector<Die> found;
  for (auto [entry, end] = dies.equal_range(name); entry != end; ++entry) {
    found.push_back(entry->second);
  }
  return found;
}

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const ElfFile& file, AddressRange code) {
  std::unique_ptr<DebugInfo> info(new DebugInfo);
  info->code_ = code;
  info->dwarf_.reset(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr));
  if (!info->dwarf_) return nullptr;
  const char* name = nullptr;
  const void* id = nullptr;
  const ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(info->handle(), &name, &id);
  if (id_bytes <= 0) return info;
  // Left to itself, libdw would open whatever has that name, and keep its descriptor.
  info->common_file_ = find_common_debug_file(
      file, name,
      hexadecimal_of({static_cast<const std::byte*>(id), static_cast<std::size_t>(id_bytes)}));
  if (!info->common_file_) return nullptr;
  info->common_.reset(dwarf_begin_elf(info->common_file_->handle(), DWARF_C_READ, nullptr));
  if (!info->common_) return nullptr;
  dwarf_setalt(info->handle(), info->common_.get());
  return info;
}

Die DebugInfo::full_unit(const Die& unit) {
  std::string_view name = unit.text(DW_AT_dwo_name);
  if (name.empty()) name = unit.text(DW_AT_GNU_dwo_name);
  if (name.empty()) return unit;
  const std::filesystem::path path = std::filesystem::path(unit.text(DW_AT_comp_dir)) / name;
  Dwarf_Die split{};
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) ||
      dwarf_cu_info(unit.handle()->cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr,
                    nullptr) != 0) {
    return {};
  }
  return Die(split);
}

void DebugInfo::index_units() {
  if (std::exchange(has_indexed_units_, true)) return;
  std::vector<RangeIndex<Die>::Entry> entries;
  Dwarf_CU* cursor = nullptr;
  Dwarf_Die root{};
  while (dwarf_get_units(handle(), cursor, &cursor, nullptr, nullptr, &root, nullptr) == 0) {
    const Die unit(root);
    if (unit.tag() != DW_TAG_compile_unit && unit.tag() != DW_TAG_skeleton_unit) continue;
    units_.push_back(unit);
    for (const AddressRange& range : unit.ranges()) {
      // Linkers leave the functions that they discard at address 0.
      if (range.start != 0 && code_.contains(range.start)) entries.push_back({range, unit});
    }
  }
  units_by_address_ = RangeIndex<Die>(std::move(entries));
}

RangeIndex<Die> DebugInfo::functions_in(const Die& unit, bool is_thorough) const {
  std::vector<RangeIndex<Die>::Entry> functions;
  walk_dies(full_unit(unit), [&](const Die& die) {
    const int tag = die.tag();
    if (tag == DW_TAG_subprogram && (die.has_own(DW_AT_low_pc) || die.has_own(DW_AT_ranges))) {
      for (const AddressRange& range : die.ranges()) {
        if (range.start != 0 && code_.contains(range.start)) functions.push_back({range, die});
      }
    }
    return tag == DW_TAG_namespace || tag == DW_TAG_module ||
           (is_thorough && (tag == DW_TAG_subprogram || is_code_scope(tag) || die.is_record()));
  });
  return RangeIndex<Die>(std::move(functions));
}

Die DebugInfo::function_at(const Die& unit, std::uint64_t address) {
  // Few functions lie inside classes or other functions, and searching there is slow, so it comes
  // second.
  for (const bool is_thorough : {false, true}) {
    const auto [index, is_new] = functions_.try_emplace({unit.id(), is_thorough});
    if (is_new) index->second = functions_in(unit, is_thorough);
    const auto found = index->second.at(address);
    if (!found.empty()) return found.front()->value;
  }
  return {};
}

CodeScopes DebugInfo::scopes_at(std::uint64_t address) {
  index_units();
  const auto units = units_by_address_.at(address);
  if (units.empty()) return {};
  // Where several units claim one inline function, the linker kept the first one's copy.
  const auto position = [](const auto* entry) { return entry->value.id(); };
  CodeScopes found{std::ranges::min(units, std::less(), position)->value, {}};
  for (Die scope = function_at(found.unit, address); scope;
       scope = inner_scope_at(scope, address)) {
    found.scopes.push_back(scope);
  }
  return found;
}

const std::vector<Die>& DebugInfo::children_of(const Die& die) {
  const auto [entry, is_new] = children_.try_emplace(die.id());
  if (is_new) entry->second = die.children();
  return entry->second;
}

std::vector<Die> DebugInfo::parents_of(const Die& die) {
  std::vector<Die> parents;
  for (Die scope = die.unit(); scope && parents.size() < most_die_depth;) {
    const std::vector<Die>& children = children_of(scope);
    const auto next = std::ranges::upper_bound(children, die.id(), std::less(), &Die::id);
    if (next == children.begin()) break;
    scope = *std::prev(next);
    if (scope == die) return parents;
    parents.push_back(scope);
  }
  return {};
}

std::vector<Die> DebugInfo::named_in(const Die& unit, std::string_view name) {
  const auto [entry, is_new] = names_.try_emplace(unit.id());
  DiesByName& names = entry->second;
  if (is_new) {
    walk_dies(full_unit(unit), [&](const Die& die) {
      const int tag = die.tag();
      if (tag == DW_TAG_variable || tag == DW_TAG_typedef || die.is_record()) {
        names.emplace(die.name(), die);
      }
      return tag == DW_TAG_namespace && die.name() != "std";
    });
  }
  return dies_named(names, name);
}

std::vector<Die> DebugInfo::records_named(std::string_view name) {
  if (records_) return dies_named(*records_, name);
  index_units();
  DiesByName& records = records_.emplace();
  for (const Die& unit : units_) {
    walk_dies(full_unit(unit), [&](const Die& die) {
      if (die.is_record() && die.has_own(DW_AT_byte_size)) records.emplace(die.name(), die);
      return die.tag() == DW_TAG_namespace && die.name() != "std";
    });
  }
  return dies_named(records, name);
}

Die DebugInfo::variable_at(std::uint64_t address, const Die& likely_unit) {
  const auto read_variables = [&](const Die& unit) {
    if (variables_.contains(address)) return;
    if (std::exchange(has_read_variables_[unit.id()], true)) return;
    walk_dies(full_unit(unit), [&](const Die& die) {
      const int tag = die.tag();
      if (tag == DW_TAG_variable) {
        if (const auto start = static_address_of(die)) variables_.emplace(*start, die);
      }
      return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
             tag == DW_TAG_subprogram;
    });
  };
  index_units();
  read_variables(likely_unit);
  std::ranges::for_each(units_, read_variables);
  const auto found = variables_.find(address);
  return found != variables_.end() ? found->second : Die();
}

}  // namespace bytelane::profile
