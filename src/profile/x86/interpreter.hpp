#pragma once

#include <cstdint>
#include <optional>

#include "profile/x86/code_cache.hpp"
#include "profile/x86/machine.hpp"
#include "profile/x86/terms.hpp"

// Runs the instructions that a thread is about to run, without side effects. It works inside a
// signal handler: it never allocates, locks, throws or calls the kernel.
namespace bytelane::profile::x86 {

// All-zero bytes are a valid new Interpreter, so fresh pages need no constructor run on them.
class Interpreter {
 public:
  // Begins a burst. Decoded instructions are kept between bursts, and checked against the code once
  // in each, since a JIT may have changed it. A burst may be abandoned anywhere, even by a longjmp
  // out of Memory.
  void start(const Registers& registers, Memory& memory);
  // Runs one instruction. Null, with stop() saying why, where it cannot.
  [[nodiscard]] const InstructionFacts* step();

  [[nodiscard]] Stop stop() const;
  // Of the next instruction.
  [[nodiscard]] std::uint64_t ip() const;
  // The result, sign-extended, of the last integer instruction to set the flags: a - b after
  // `cmp a, b`. From it a loop's remaining turns can be told.
  [[nodiscard]] std::optional<std::int64_t> flags_result() const;
  // Instructions of this burst that were passed over, with their results marked unknown.
  [[nodiscard]] std::uint32_t skipped_instructions() const;
  // Instructions of this burst that had to be decoded, each at the cost of dozens of steps.
  [[nodiscard]] std::uint32_t decoded_instructions() const;

  // The interpreted registers, for tests that compare them with a real processor's.
  [[nodiscard]] std::optional<std::uint64_t> general_register(unsigned number) const;
  [[nodiscard]] std::optional<std::uint64_t> mask_register(unsigned number) const;
  [[nodiscard]] Vector vector_register(unsigned number);
  [[nodiscard]] Flags flags() const;

 private:
  Machine machine_;
  std::uint32_t skipped_instructions_ = 0;
  CodeCache code_;
};

}  // namespace bytelane::profile::x86
