#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "profile/x86/flags.hpp"
#include "profile/x86/micro_op.hpp"
#include "profile/x86/saved_state.hpp"
#include "profile/x86/store_buffer.hpp"
#include "profile/x86/vector.hpp"

namespace bytelane::profile::x86 {

// The registers and memory of a burst, as operations see them.
//
// Reading an unknown scalar gives an arbitrary number and taints the instruction, all of whose
// results then become unknown. So an operation need only take care before it uses a number as an
// address or to branch. Vectors carry what is unknown with them, byte by byte.
class Machine {
 public:
  void start(const Registers& registers, Memory& memory);

  // Around each instruction. begin() also asks Memory to admit a plain memory operand.
  void begin(const MicroOp& op) {
    facts_.ip = ip_;
    facts_.address_registers = op.address_generals | (bit(op.index) & vector_registers);
    facts_.sources = op.sources;
    facts_.results = op.results;
    facts_.length = op.length;
    facts_.latency_cycles = op.latency_cycles;
    facts_.is_atomic = op.is_atomic;
    facts_.is_conditional_branch = op.is_conditional_branch;
    facts_.is_repeated = op.is_repeated;
    scalars_[place::next_ip] = ip_ + op.length;
    scalars_[place::immediate] = static_cast<std::uint64_t>(std::int64_t{op.immediate});
    tainted_ = false;
    if ((op.address_generals & unknown_) != 0) {
      halt(Stop::unknown_value);
    } else if (op.has_plain_access) {
      address_ = address_of(op);
      admit({address_, op.memory_bytes, op.reads_memory, op.writes_memory});
    }
  }
  void finish(const MicroOp& op) {
    if (tainted_) forget(op.results);
    ip_ = scalars_[place::next_ip];
  }

  [[nodiscard]] const InstructionFacts& facts() const { return facts_; }
  [[nodiscard]] Memory& memory() const { return *memory_; }
  [[nodiscard]] std::uint64_t ip() const { return ip_; }
  void jump(std::uint64_t address) {
    if (require_known()) scalars_[place::next_ip] = address;
  }

  [[nodiscard]] Stop stop() const { return stop_; }
  [[nodiscard]] bool running() const { return stop_ == Stop::none; }
  void halt(Stop reason) {
    if (running()) stop_ = reason;
  }
  [[nodiscard]] bool tainted() const { return tainted_; }
  void taint_if(bool unknown) { tainted_ |= unknown; }
  // Ends the burst if anything that this instruction has read is unknown.
  bool require_known() {
    if (tainted_) halt(Stop::unknown_value);
    return running();
  }

  // General and mask registers.
  [[nodiscard]] bool knows(unsigned where) const { return !has_bit(unknown_, where); }
  [[nodiscard]] std::uint64_t peek(unsigned where) const { return scalars_[where]; }
  std::uint64_t get(unsigned where) {
    taint_if(!knows(where));
    return scalars_[where];
  }
  void set(unsigned where, std::uint64_t value) {
    scalars_[where] = value;
    unknown_ &= ~bit(where);
  }
  std::uint64_t read(Operand from) {
    return from.place < place::ah ? cut(get(from.place), from.bytes) : read_elsewhere(from);
  }
  void write(Operand to, std::uint64_t value) {
    if (to.place < place::ah && to.bytes >= 4) {
      set(to.place, cut(value, to.bytes));
    } else if (to.place != place::nowhere) {
      write_elsewhere(to, value);
    }
  }

  [[nodiscard]] Flags flags() const { return flags_; }
  [[nodiscard]] bool copies_backwards() const { return copies_backwards_; }
  [[nodiscard]] std::optional<std::int64_t> flags_result() const { return flags_result_; }
  void set_flags_result(std::optional<std::int64_t> result) { flags_result_ = result; }
  bool holds(unsigned condition) {
    taint_if((flags_.unknown & flags_tested(condition)) != 0);
    return condition_holds(condition, flags_.values);
  }
  void set_flags(std::uint32_t values, std::uint32_t changed = flag::status,
                 std::uint32_t undefined = 0) {
    flags_.values = (flags_.values & ~changed) | (values & changed);
    flags_.unknown = (flags_.unknown & ~changed) | undefined;
  }
  // Zero, sign and parity come from the result.
  void set_flags_from(std::uint64_t result, unsigned bytes, std::uint32_t others,
                      std::uint32_t undefined, std::uint32_t changed = flag::status) {
    const std::int64_t extended = sign_extend(result, bytes);
    flags_result_ = extended;
    set_flags(flags_of_result(extended) | others, changed, undefined);
  }

  // Memory. After a refusal nothing more is admitted or read.
  [[nodiscard]] std::uint64_t address_of(const MicroOp& op, std::uint64_t index) const {
    return scalars_[op.base] + (index << op.scale_shift) + (op.is_thread_local ? fs_base_ : 0) +
           static_cast<std::uint64_t>(std::int64_t{op.displacement});
  }
  [[nodiscard]] std::uint64_t address_of(const MicroOp& op) const {
    return address_of(op, scalars_[op.index]);
  }
  bool admit(const Access& access) {
    if (running() && !memory_->admit(facts_, access)) halt(Stop::refused);
    return running();
  }
  // Makes this the memory operand, of which only some bytes are touched.
  void admit_part(const MicroOp& op, std::uint64_t address, ByteSet touched);
  std::uint64_t load(std::uint64_t address, unsigned bytes);
  void store(std::uint64_t address, unsigned bytes, std::uint64_t value);
  Vector load_vector(std::uint64_t address, ByteSet which);
  void store_vector(std::uint64_t address, ByteSet which, const Vector& value);
  void forget_memory(std::uint64_t address, std::uint64_t bytes);

  // Vectors. choose_lanes() comes before an instruction's reads and writes.
  Vector& vector(unsigned where) {
    if (!has_bit(loaded_, where)) load_saved(where);
    return vectors_[where - place::xmm0];
  }
  void choose_lanes(const MicroOp& op);
  void choose_lanes(const MicroOp& op, LaneSet active);
  [[nodiscard]] LaneSet active_lanes() const { return active_lanes_; }
  void set_active_lanes(LaneSet active) { active_lanes_ = active; }
  Vector read_vector(const MicroOp& op, Operand from);
  // To the target, through the mask.
  void write_vector(const MicroOp& op, const Vector& value);
  // To a mask register as bits, or to a vector as lanes of ones.
  void write_outcomes(const MicroOp& op, LaneSet outcomes, ByteSet unknown);
  [[nodiscard]] bool has_default_arithmetic() const { return has_default_arithmetic_; }
  void forget_arithmetic_mode() { has_default_arithmetic_ = false; }
  [[nodiscard]] bool has_fma() const { return processor_.has_fma; }

  // For an instruction that is not computed.
  void forget_results(const MicroOp& op);

 private:
  std::uint64_t read_elsewhere(Operand from);
  void write_elsewhere(Operand to, std::uint64_t value);
  void forget(RegisterSet registers);
  void load_saved(unsigned where);

  std::array<std::uint64_t, place::ah> scalars_{};
  RegisterSet unknown_ = 0;  // of the scalars
  RegisterSet loaded_ = 0;   // of the vectors
  std::uint64_t ip_ = 0;
  std::uint64_t fs_base_ = 0;
  Flags flags_;
  std::optional<std::int64_t> flags_result_;
  Memory* memory_ = nullptr;
  Stop stop_ = Stop::none;
  bool copies_backwards_ = false;
  bool has_default_arithmetic_ = false;

  // Of the instruction that is running.
  bool tainted_ = false;
  InstructionFacts facts_;
  std::uint64_t address_ = 0;
  ByteSet touched_ = 0;
  LaneSet active_lanes_ = 0;

  std::span<const std::byte> xsave_;
  Processor processor_;
  bool knows_processor_ = false;
  std::array<Vector, 32> vectors_{};
  StoreBuffer stores_;
};

}  // namespace bytelane::profile::x86
