#include "profile/symbols/unwind_tables.hpp"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

namespace bytelane::profile {
namespace {

// As DWARF numbers them.
struct FrameRegisters {
  Dwarf_Word stack_pointer = 0;
  Dwarf_Word frame_pointer = 0;
  std::optional<Dwarf_Word> link_register;
};

std::optional<FrameValue> register_value(const FrameRegisters& registers, Dwarf_Word number) {
  if (number == registers.stack_pointer) return FrameValue{FrameValue::Base::stack_pointer};
  if (number == registers.frame_pointer) return FrameValue{FrameValue::Base::frame_pointer};
  if (number == registers.link_register) return FrameValue{FrameValue::Base::link_register};
  return std::nullopt;
}

// Reads the forms that compilers write: a register, an offset, and at most one load.
std::optional<FrameValue> frame_value_of(std::span<const Dwarf_Op> operations,
                                         const FrameRegisters& registers) {
  std::optional<FrameValue> value;
  Dwarf_Word offset = 0;
  for (const Dwarf_Op& operation : operations) {
    if (value && value->is_stored) return std::nullopt;
    if (operation.atom == DW_OP_call_frame_cfa) {
      value = FrameValue{FrameValue::Base::frame_address};
    } else if (operation.atom == DW_OP_bregx) {
      value = register_value(registers, operation.number);
      offset = operation.number2;
    } else if (operation.atom >= DW_OP_breg0 && operation.atom <= DW_OP_breg31) {
      value = register_value(registers, operation.atom - Dwarf_Word{DW_OP_breg0});
      offset = operation.number;
    } else if (operation.atom == DW_OP_plus_uconst) {
      offset += operation.number;
    } else if (operation.atom == DW_OP_deref && value) {
      value->is_stored = true;
    } else {
      return std::nullopt;
    }
  }
  if (!value || !std::in_range<std::int32_t>(static_cast<std::int64_t>(offset))) return {};
  value->offset = static_cast<std::int32_t>(offset);
  return value;
}

// An x86-64 PLT entry's rule is "rsp + 8, and 8 more from byte N of its 16".
std::optional<FrameValue> plt_frame_address(std::span<const Dwarf_Op> operations,
                                            std::uint64_t address) {
  constexpr std::size_t threshold = 4;
  std::array<std::uint8_t, 9> form = {DW_OP_breg7, DW_OP_breg16, DW_OP_lit15, DW_OP_and, 0,
                                      DW_OP_ge,    DW_OP_lit3,   DW_OP_shl,   DW_OP_plus};
  if (operations.size() != form.size()) return std::nullopt;
  form[threshold] = operations[threshold].atom;
  if (!std::ranges::equal(operations, form, {}, &Dwarf_Op::atom)) return std::nullopt;
  const bool has_pushed = (address % 16) + DW_OP_lit0 >= form[threshold];
  return FrameValue{.offset = has_pushed ? 16 : 8};
}

std::optional<FrameValue> callers_register(Dwarf_Frame* frame, Dwarf_Word number,
                                           const FrameRegisters& registers) {
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &operations, &count) !=
      0) {
    return std::nullopt;
  }
  if (operations == nullptr) return register_value(registers, number);  // it is unchanged
  auto value = frame_value_of({operations, count}, registers);
  if (!value || value->is_stored) return std::nullopt;
  value->is_stored = true;
  return value;
}

// Whether the entries that use this CIE hold two 32-bit numbers, the first relative to itself.
// Compilers write no other form, short of the large code model.
bool has_relative_addresses(const Dwarf_CIE& common) {
  const std::string_view letters = common.augmentation;
  const std::span data(common.augmentation_data, common.augmentation_data_size);
  return (letters.ends_with('R') || letters.ends_with("RS") || letters.ends_with("RB")) &&
         !data.empty() && data.back() == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

}  // namespace

std::optional<UnwindRule> read_unwind_rule(Dwarf_CFI* table, int machine, std::uint64_t address) {
  if (machine != EM_X86_64 && machine != EM_AARCH64) return std::nullopt;
  const FrameRegisters registers =
      machine == EM_X86_64 ? FrameRegisters{7, 6, std::nullopt} : FrameRegisters{31, 29, 30};
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);

  bool is_signal_frame = false;
  const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &is_signal_frame);
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (return_register < 0 || dwarf_frame_cfa(frame, &operations, &count) != 0) return std::nullopt;
  auto frame_address = frame_value_of({operations, count}, registers);
  if (!frame_address) frame_address = plt_frame_address({operations, count}, address);
  const auto return_address =
      callers_register(frame, static_cast<Dwarf_Word>(return_register), registers);
  if (!frame_address || !return_address) return std::nullopt;
  return UnwindRule{*frame_address, *return_address,
                    callers_register(frame, registers.frame_pointer, registers), is_signal_frame,
                    machine == EM_AARCH64};
}

RangeIndex<bool> unwound_functions(const ElfFile& file) {
  const auto section = file.section(".eh_frame");
  Elf_Data* const data = section ? elf_rawdata(section->handle, nullptr) : nullptr;
  if (!section || data == nullptr || data->d_buf == nullptr) return {};
  const auto* const identity = reinterpret_cast<const unsigned char*>(file.image().data());
  std::map<Dwarf_Off, bool> is_relative;
  std::vector<RangeIndex<bool>::Entry> functions;
  Dwarf_CFI_Entry entry{};
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(identity, data, true, offset, &next, &entry) == 0; offset = next) {
    std::array<std::int32_t, 2> numbers{};
    if (dwarf_cfi_cie_p(&entry)) {
      is_relative[offset] = has_relative_addresses(entry.cie);
    } else if (is_relative[entry.fde.CIE_pointer] &&
               std::cmp_greater_equal(entry.fde.end - entry.fde.start, sizeof numbers)) {
      std::memcpy(numbers.data(), entry.fde.start, sizeof numbers);
      const auto position = entry.fde.start - static_cast<const std::uint8_t*>(data->d_buf);
      const std::uint64_t start =
          section->header.sh_addr + static_cast<std::uint64_t>(position + numbers[0]);
      functions.push_back({{start, start + static_cast<std::uint32_t>(numbers[1])}, true});
    }
  }
  return RangeIndex<bool>(std::move(functions));
}

}  // namespace bytelane::profile
