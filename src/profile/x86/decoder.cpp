#include "profile/x86/decoder.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>

#include "profile/x86/bits.hpp"

namespace bytelane::profile::x86 {
namespace {

static_assert(ZYDIS_MNEMONIC_MAX_VALUE < Decoder::most_mnemonics);

struct Decoded {
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> storage;

  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return {storage.data(), instruction.operand_count};
  }
  [[nodiscard]] bool has(ZydisInstructionAttributes any) const {
    return (instruction.attributes & any) != 0;
  }
};

template <typename T, typename... Choices>
bool is_any(T value, Choices... choices) {
  return ((value == choices) || ...);
}

bool is_read(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
}

bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

// place::nowhere for the registers that are not modelled, such as those of x87 and MMX.
Operand register_operand(ZydisRegister name) {
  struct Family {
    ZydisRegister first;
    ZydisRegister last;
    Operand operand;
  };
  static constexpr auto families = std::to_array<Family>({
      {ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_R15, {place::rax, 8}},
      {ZYDIS_REGISTER_EAX, ZYDIS_REGISTER_R15D, {place::rax, 4}},
      {ZYDIS_REGISTER_NONE, ZYDIS_REGISTER_NONE, {place::zero, 8}},
      {ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_RIP, {place::next_ip, 8}},
      {ZYDIS_REGISTER_AX, ZYDIS_REGISTER_R15W, {place::rax, 2}},
      {ZYDIS_REGISTER_AL, ZYDIS_REGISTER_BL, {place::rax, 1}},
      {ZYDIS_REGISTER_AH, ZYDIS_REGISTER_BH, {place::ah, 1}},
      {ZYDIS_REGISTER_SPL, ZYDIS_REGISTER_R15B, {place::rsp, 1}},
      {ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM31, {place::xmm0, 16}},
      {ZYDIS_REGISTER_YMM0, ZYDIS_REGISTER_YMM31, {place::xmm0, 32}},
      {ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM31, {place::xmm0, 64}},
      {ZYDIS_REGISTER_K0, ZYDIS_REGISTER_K7, {place::k0, 8}},
  });
  for (const auto& [first, last, operand] : families) {
    if (name < first || name > last) continue;
    return {static_cast<std::uint8_t>(operand.place + (name - first)), operand.bytes};
  }
  return {place::nowhere, 0};
}

RegisterSet set_of(unsigned where) {
  if (where >= place::ah && where < place::xmm0) return bit(where - place::ah);
  return where < place::zero || (where >= place::xmm0 && where < place::memory) ? bit(where) : 0;
}

bool uses_stack(Operation operation) {
  using enum Operation;
  return is_any(operation, push, pop, call, return_to_caller);
}

void stop_at(MicroOp& op) {
  op.unit = Unit::stop;
  op.operation = Operation::unbounded;
}

void describe_registers(const Decoded& decoded, MicroOp& op) {
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK && op.mask == 0) continue;
    const RegisterSet set = set_of(register_operand(operand.reg.value).place);
    const bool is_hidden = operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    if (is_hidden && set == bit(place::rsp) && uses_stack(op.operation)) continue;
    const bool may_stay = (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE) != 0;
    if (is_read(operand) || may_stay) op.sources |= set;
    if (is_written(operand)) op.results |= set;
  }
  if (const ZydisAccessedFlags* flags = decoded.instruction.cpu_flags) {
    if ((flags->tested & ~ZYDIS_CPUFLAG_DF) != 0) op.sources |= flags_register;
    if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) != 0) {
      op.results |= flags_register;
    }
  }
}

void describe_memory(const Decoded& decoded, const ZydisDecodedOperand& operand, MicroOp& op) {
  const auto& memory = operand.mem;
  op.base = register_operand(memory.base).place;
  op.index = register_operand(memory.index).place;
  op.scale_shift = lowest_bit(std::max<unsigned>(memory.scale, 1)) & 3U;
  op.displacement = static_cast<std::int32_t>(memory.disp.value);
  const RegisterSet registers = set_of(op.base) | set_of(op.index);
  if (decoded.instruction.address_width != 64 || op.displacement != memory.disp.value) stop_at(op);
  if (op.operation == Operation::load_address) {
    op.sources |= registers;
    return;
  }
  op.address_generals |= static_cast<std::uint16_t>(registers);
  op.is_thread_local = memory.segment == ZYDIS_REGISTER_FS;
  op.memory_bytes = static_cast<std::uint8_t>(operand.size / 8);
  op.reads_memory = is_read(operand) && (!is_written(operand) || op.mask == 0);
  op.writes_memory = is_written(operand);
  op.has_plain_access = memory.type == ZYDIS_MEMOP_TYPE_MEM;
  if (memory.segment == ZYDIS_REGISTER_GS || operand.size < 8 || operand.size > 512) stop_at(op);
}

void describe_immediate(const ZydisDecodedOperand& operand, MicroOp& op) {
  op.has_immediate = true;
  op.immediate = static_cast<std::int32_t>(operand.imm.value.s);
  if (operand.size == 64 && op.operation == Operation::move) {
    op.operation = Operation::move_wide;
    op.displacement = static_cast<std::int32_t>(operand.imm.value.s >> 32);
  }
}

// Returns the number of operands.
unsigned describe_operands(const Decoded& decoded, MicroOp& op) {
  using enum Operation;
  // In `cdqe`, `cqo` and SSE's `blendvps` the operands that matter are not written out.
  const bool wants_hidden = is_any(op.operation, move_signed, fill_with_sign, blend_by_signs);
  unsigned count = 0;
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && !wants_hidden) break;
    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) continue;
    Operand found{place::immediate, op.width};
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      found = register_operand(operand.reg.value);
      if (found.place == place::nowhere && op.unit != Unit::stop) op.unit = Unit::skip;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      describe_memory(decoded, operand, op);
      found = {place::memory, op.memory_bytes};
    } else {
      describe_immediate(operand, op);
      if (op.unit >= Unit::transfer) continue;
    }
    if (count++ == 0) {
      op.target = is_written(operand) ? found : Operand{place::nowhere, found.bytes};
      op.left = op.right = found;
    }
    op.third_last = op.left;
    op.left = op.right;
    op.right = found;
  }
  return count;
}

// Whether lanes that are masked off leave their memory alone.
bool suppresses_faults(const Decoded& decoded) {
  return is_any(decoded.instruction.meta.exception_class, ZYDIS_EXCEPTION_CLASS_E1,
                ZYDIS_EXCEPTION_CLASS_E2, ZYDIS_EXCEPTION_CLASS_E3, ZYDIS_EXCEPTION_CLASS_E4,
                ZYDIS_EXCEPTION_CLASS_E5, ZYDIS_EXCEPTION_CLASS_E6, ZYDIS_EXCEPTION_CLASS_E10,
                ZYDIS_EXCEPTION_CLASS_E11);
}

void refine_vector(const Decoded& decoded, MicroOp& op) {
  using enum Operation;
  const auto& avx = decoded.instruction.avx;
  op.keeps_upper = decoded.instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  op.zeroes_masked = avx.mask.mode == ZYDIS_MASK_MODE_ZEROING ||
                     avx.mask.mode == ZYDIS_MASK_MODE_CONTROL_ZEROING ||
                     op.operation == move_by_signs;
  op.broadcasts =
      avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID && avx.broadcast.is_static == 0;
  if (op.width == 0) {  // a conversion to a general register
    op.width = op.target.bytes;
    op.is_scalar = true;
  }
  if (op.source_width == 0) {
    const bool converts_general =
        op.is_scalar && is_any(op.operation, signed_to_float, unsigned_to_float);
    op.source_width = converts_general ? op.right.bytes : op.width;
  }
  if (op.operation == broadcast) op.is_scalar = false;
  const unsigned bytes = std::max(16U, avx.vector_length / 8U);
  op.lanes =
      static_cast<std::uint8_t>(op.is_scalar ? 1 : bytes / std::max(op.width, op.source_width));
  if (op.operation == move_by_signs) op.has_plain_access = false;
  // vbroadcasti32x2 takes two lanes of a register.
  const bool takes_pair = is_any(decoded.instruction.mnemonic, ZYDIS_MNEMONIC_VBROADCASTI32X2,
                                 ZYDIS_MNEMONIC_VBROADCASTF32X2);
  if (op.operation == broadcast && !op.right.is_memory())
    op.right.bytes = takes_pair ? 8 : op.width;
  if (avx.rounding.mode != ZYDIS_ROUNDING_MODE_INVALID) op.unit = Unit::skip;
}

void refine_scalar(const Decoded& decoded, unsigned operands, MicroOp& op) {
  using enum Operation;
  if (is_any(op.operation, jump_if, set_if, move_if)) op.variant = decoded.instruction.opcode & 15U;
  if (op.operation == multiply && operands == 1) op.operation = multiply_wide_signed;
  if (op.unit != Unit::mask && operands > 0 && !uses_stack(op.operation))
    op.width = op.target.bytes;
  op.is_conditional_branch = is_any(op.operation, jump_if, jump_if_rcx_zero);
  if (op.operation == exchange && op.writes_memory) op.is_atomic = true;
  if (uses_stack(op.operation)) op.address_generals |= 1U << place::rsp;
  if (op.operation == leave) op.address_generals |= 1U << place::rbp;
  // A bit's number in a register may lie far outside the operand.
  if (is_any(op.operation, test_bit, set_bit, reset_bit, flip_bit) && op.left.is_memory() &&
      !op.has_immediate) {
    op.has_plain_access = false;
    op.address_generals |= static_cast<std::uint16_t>(set_of(op.right.place));
  }
  const bool is_odd = (uses_stack(op.operation) || op.operation == leave) && op.width != 8;
  if (is_odd || (op.operation == pop && op.writes_memory) ||
      decoded.instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
    stop_at(op);
  }
}

// `xor eax, eax` and its like give the same whatever the register holds.
void drop_idle_sources(MicroOp& op) {
  using enum Operation;
  if (op.left.place != op.right.place || op.right.is_memory() || op.unit == Unit::floating) return;
  const bool is_constant = op.operation == ternary_logic && is_any(op.immediate_byte(), 0U, 255U);
  if (!is_constant && !is_any(op.operation, bit_xor, not_xor, subtract, subtract_borrow, and_not,
                              compare, compare_signed)) {
    return;
  }
  if (op.mask == 0) op.sources &= ~set_of(op.left.place);
  op.left.place = op.right.place = op.third_last.place = place::zero;
}

void describe_string(const Decoded& decoded, MicroOp& op) {
  constexpr unsigned movs = 0xa4;
  constexpr unsigned stos = 0xaa;
  constexpr unsigned lods = 0xac;
  const unsigned opcode = decoded.instruction.opcode & ~1U;
  op.unit = Unit::string;
  op.operation = opcode == movs ? Operation::copy : Operation::fill;
  if (opcode == lods) op.operation = Operation::load;
  op.width = static_cast<std::uint8_t>(decoded.storage[0].size / 8);
  op.is_repeated = decoded.has(ZYDIS_ATTRIB_HAS_REP);
  op.latency_cycles = op.is_repeated ? 30 : 3;
  describe_registers(decoded, op);
  if (opcode != stos) op.address_generals |= 1U << place::rsi;
  if (opcode != lods) op.address_generals |= 1U << place::rdi;
  op.results |= op.address_generals;
  if (!is_any(opcode, movs, stos, lods) || (opcode == lods && op.is_repeated) ||
      decoded.instruction.address_width != 64 ||
      decoded.has(ZYDIS_ATTRIB_HAS_SEGMENT | ZYDIS_ATTRIB_HAS_REPNE)) {
    stop_at(op);
  }
}

// Whether all that an instruction does is to the registers and the one memory operand it names.
bool is_bounded(const Decoded& decoded, const MicroOp& op) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if (is_any(instruction.mnemonic, ZYDIS_MNEMONIC_RDTSC, ZYDIS_MNEMONIC_RDTSCP,
             ZYDIS_MNEMONIC_XGETBV)) {
    return true;
  }
  if (decoded.has(ZYDIS_ATTRIB_IS_PRIVILEGED) || (op.memory_bytes != 0 && !op.has_plain_access) ||
      is_any(instruction.meta.category, ZYDIS_CATEGORY_SYSTEM, ZYDIS_CATEGORY_SYSRET,
             ZYDIS_CATEGORY_IO, ZYDIS_CATEGORY_XSAVE, ZYDIS_CATEGORY_XSAVEOPT,
             ZYDIS_CATEGORY_RDWRFSGS, ZYDIS_CATEGORY_AMX_TILE, ZYDIS_CATEGORY_MPX,
             ZYDIS_CATEGORY_CET, ZYDIS_CATEGORY_VTX, ZYDIS_CATEGORY_SGX, ZYDIS_CATEGORY_CLZERO,
             ZYDIS_CATEGORY_MOVDIR, ZYDIS_CATEGORY_ENQCMD, ZYDIS_CATEGORY_UINTR)) {
    return false;
  }
  return std::ranges::none_of(decoded.operands(), [](const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      return operand.visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
             operand.mem.type != ZYDIS_MEMOP_TYPE_MEM;
    }
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_written(operand) &&
           is_any(ZydisRegisterGetClass(operand.reg.value), ZYDIS_REGCLASS_IP,
                  ZYDIS_REGCLASS_SEGMENT);
  });
}

void describe(const Decoded& decoded, const Meaning& meaning, MicroOp& op) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  op.unit = meaning.unit;
  op.operation = meaning.operation;
  op.latency_cycles = meaning.latency_cycles;
  if (op.unit == Unit::stop || (op.unit == Unit::integer && op.operation == Operation::nothing)) {
    return;
  }
  op.variant = meaning.variant & 15U;
  op.width = op.unit < Unit::mask ? instruction.operand_width / 8 : meaning.width;
  op.source_width = meaning.source_width;
  op.is_scalar = meaning.is_scalar;
  op.is_atomic = decoded.has(ZYDIS_ATTRIB_HAS_LOCK);
  if (instruction.avx.mask.reg != ZYDIS_REGISTER_NONE) {
    op.mask = static_cast<unsigned>(instruction.avx.mask.reg - ZYDIS_REGISTER_K0) & 7U;
  }
  describe_registers(decoded, op);
  const unsigned operands = describe_operands(decoded, op);
  if (op.mask != 0 && suppresses_faults(decoded)) op.has_plain_access = false;
  if (op.unit >= Unit::transfer) {
    refine_vector(decoded, op);
  } else if (op.unit >= Unit::integer) {
    refine_scalar(decoded, operands, op);
  }
  if (op.unit >= Unit::integer) drop_idle_sources(op);
  if (op.unit == Unit::skip && !is_bounded(decoded, op)) stop_at(op);
}

}  // namespace

MicroOp Decoder::decode(std::span<const std::byte> code) {
  MicroOp op;
  op.base = op.index = place::zero;
  ZydisDecoder zydis;
  ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderContext context;
  Decoded decoded;
  ZydisDecodedInstruction& instruction = decoded.instruction;
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&zydis, &context, code.data(), code.size(),
                                                &instruction)) ||
      instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
      instruction.meta.isa_ext == ZYDIS_ISA_EXT_KNC ||
      ZYAN_FAILED(ZydisDecoderDecodeOperands(&zydis, &context, &instruction, decoded.storage.data(),
                                             instruction.operand_count))) {
    stop_at(op);
    return op;
  }
  op.length = instruction.length;
  if (instruction.meta.category == ZYDIS_CATEGORY_STRINGOP) {
    describe_string(decoded, op);
  } else {
    Meaning& meaning = meanings_[instruction.mnemonic];
    if (meaning.unit == Unit::unlisted) {
      meaning = meaning_of(ZydisMnemonicGetString(instruction.mnemonic));
    }
    describe(decoded, meaning, op);
  }
  if (op.unit == Unit::stop) {
    op.has_plain_access = false;
    op.address_generals = 0;
    op.index = place::zero;
  }
  return op;
}

}  // namespace bytelane::profile::x86
