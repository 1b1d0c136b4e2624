#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

// What the interpreter and its callers tell each other.
namespace bytelane::profile::x86 {

inline constexpr std::size_t most_instruction_bytes = 15;

struct Registers {
  std::array<std::uint64_t, 16> general{};  // in encoding order: rax, rcx, rdx, rbx, rsp, ...
  std::uint64_t ip = 0;
  std::uint64_t flags = 0;
  std::uint64_t fs_base = 0;
  // An XSAVE area in the standard form, as in a signal frame, or only its first 512 bytes. Where it
  // is empty, the vector and mask registers start unknown. It must outlive the burst.
  std::span<const std::byte> xsave;
};

// One bit for each register: 0-15 general, 16 the flags, 17-24 k0-k7, 32-63 the vector registers.
using RegisterSet = std::uint64_t;
inline constexpr RegisterSet flags_register = RegisterSet{1} << 16U;

// What an instruction is, whatever its operands hold.
struct InstructionFacts {
  std::uint64_t ip = 0;
  RegisterSet address_registers = 0;  // those that its memory operands' addresses are made of
  // The others that its results depend on: none for `xor eax, eax`. The stack pointer's own moves
  // in push, pop, call and ret are in neither this nor `results`.
  RegisterSet sources = 0;
  RegisterSet results = 0;
  std::uint8_t length = 0;
  std::uint8_t latency_cycles = 0;  // typical, without the load; 0 for a move
  bool is_atomic = false;
  bool is_conditional_branch = false;
  bool is_repeated = false;  // a string instruction with a rep prefix
};

// One access to memory. A gather or scatter makes one for each active lane, a repeated string
// instruction one for each whole range, and an instruction that changes memory in place one that
// both reads and writes.
// Prefetches, lea and nop make none.
struct Access {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool reads = false;
  bool writes = false;
};

class Memory {
 public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  // Returns how many bytes it filled; 0 where there is no code.
  virtual std::size_t fetch(std::uint64_t address,
                            std::span<std::byte, most_instruction_bytes> code) = 0;
  // Told of every access before any of its bytes are read. False ends the burst.
  virtual bool admit(const InstructionFacts& instruction, const Access& access) = 0;
  // Only ever a part of an access that was admitted.
  virtual void read(std::uint64_t address, std::span<std::byte> bytes) = 0;

 protected:
  ~Memory() = default;  // a virtual one would need libstdc++'s operator delete
};

enum class Stop : std::uint8_t {
  none,
  unknown_instruction,  // its effects cannot even be bounded
  unknown_value,        // an address or a branch depends on a result that was not computed
  system_call,
  would_fault,  // a trap, or a division that overflows
  refused,      // by Memory
  buffer_full,  // of private stores
};

}  // namespace bytelane::profile::x86
