#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// As much of an instruction as the timer needs, in the same terms for every architecture.
namespace bytelane::profile {

using RegisterNumber = std::uint8_t;  // a general register, as perf numbers them
using RegisterSet = std::uint64_t;    // one bit for each
using RegisterValues = std::array<std::uint64_t, 33>;

[[nodiscard]] constexpr RegisterSet register_bit(std::optional<RegisterNumber> number) {
  return number ? RegisterSet{1} << *number : 0;
}

struct MachineState {
  RegisterValues registers{};
  std::uint64_t bias = 0;  // the running binary's addresses, less its link-time ones
};

enum class Widening : std::uint8_t { none, unsigned_32, signed_32 };

// base + widened index * scale * factor + constant
struct RegisterSum {
  std::optional<RegisterNumber> base;
  std::optional<RegisterNumber> index;
  std::optional<RegisterNumber> factor;
  Widening widening = Widening::none;
  bool is_in_binary = false;  // the constant is a link-time address, which moves with the binary
  std::int64_t scale = 1;
  std::int64_t constant = 0;

  [[nodiscard]] RegisterSet registers() const {
    return register_bit(base) | register_bit(index) | register_bit(factor);
  }
  [[nodiscard]] std::uint64_t value(const MachineState& state) const;
};

struct MemoryOperand {
  std::optional<RegisterSum> address;  // none behind a segment register
  bool has_vector_index = false;       // which `address` leaves out
  std::uint32_t bytes = 0;
  bool writes = false;
};

// target = (sum >> right_shift) & mask & mask_register
struct Assignment {
  RegisterNumber target = 0;
  RegisterSum sum;
  bool is_32_bit = false;
  std::uint64_t right_shift = 0;
  std::optional<std::uint64_t> mask;
  std::optional<RegisterNumber> mask_register;

  [[nodiscard]] bool is_linear() const { return right_shift == 0 && !mask && !mask_register; }
  [[nodiscard]] RegisterSet sources() const {
    return sum.registers() | register_bit(mask_register);
  }
  void run(MachineState& state) const;
};

enum class Flow : std::uint8_t {
  onward,
  branch,  // to the target, or onward
  jump,    // to the target if it has one; a return has none
  call,
  unknown,  // the decoder does not know the instruction
};

struct DecodedInstruction {
  std::uint64_t address = 0;
  std::uint64_t length = 0;
  Flow flow = Flow::onward;
  std::optional<std::uint64_t> target;
  std::vector<MemoryOperand> memory;  // without pushes, pops and return addresses
  RegisterSet sources = 0;            // other than for addresses
  RegisterSet results = 0;            // other than the assignment's; for a call, all it may change
  std::optional<Assignment> assignment;
  bool repeats = false;  // a string instruction, which an interrupt leaves half done
  bool fuses = false;    // a comparison that retires together with the branch after it

  [[nodiscard]] RegisterSet written() const {
    return results | (assignment ? register_bit(assignment->target) : 0);
  }
};

struct Architecture {
  // As far as the bytes are instructions. The first is at `address`.
  std::vector<DecodedInstruction> (*decode)(std::span<const std::byte> code, std::uint64_t address);
  std::uint16_t elf_machine = 0;
  RegisterSet sampled_registers = 0;
  RegisterNumber stack_pointer = 0;
  RegisterNumber frame_pointer = 0;
  std::optional<RegisterNumber> link_register;
};

// bytelane itself links only the decoder for its own architecture.
[[nodiscard]] const Architecture& x86_architecture();
[[nodiscard]] const Architecture& arm64_architecture();
// Null on a machine that is neither.
[[nodiscard]] const Architecture* native_architecture();

}  // namespace bytelane::profile
