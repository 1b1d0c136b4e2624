#include <algorithm>

#include "profile/x86/units.hpp"

namespace bytelane::profile::x86 {
namespace {

// A string instruction that writes more than this only marks its target unknown, so that no step
// takes long.
constexpr std::uint64_t most_exact_bytes = 512;
constexpr std::uint64_t most_elements = std::uint64_t{1} << 47U;

void write_range(Machine& machine, const MicroOp& op, std::uint64_t from, std::uint64_t to,
                 std::uint64_t bytes) {
  const bool copies = op.operation == Operation::copy;
  if (bytes > most_exact_bytes || (copies && from < to + bytes && to < from + bytes)) {
    machine.forget_memory(to, bytes);
    return;
  }
  Vector chunk;
  if (!copies) {
    chunk.set(0, machine.peek(place::rax));
    chunk.unknown = machine.knows(place::rax) ? 0 : every_byte;
    chunk = chunk.first_lane_everywhere(op.width);
  }
  for (std::uint64_t done = 0; done < bytes; done += most_vector_bytes) {
    const ByteSet which = low_bits(static_cast<unsigned>(bytes - done));
    if (copies) chunk = machine.load_vector(from + done, which);
    machine.store_vector(to + done, which, chunk);
  }
}

}  // namespace

void run_string(Machine& machine, const MicroOp& op) {
  const std::uint64_t count = op.is_repeated ? machine.get(place::rcx) : 1;
  if (!machine.require_known() || count == 0) return;
  if (count > most_elements) {
    machine.halt(Stop::would_fault);
    return;
  }
  const std::uint64_t bytes = count * op.width;
  // Moves a pointer over its range, and returns the range's lowest address.
  const auto advance = [&](unsigned pointer, bool writes) {
    const std::uint64_t start = machine.peek(pointer);
    const bool backwards = machine.copies_backwards();
    const std::uint64_t lowest = backwards ? start + op.width - bytes : start;
    machine.admit({lowest, bytes, !writes, writes});
    machine.set(pointer, backwards ? start - bytes : start + bytes);
    return lowest;
  };
  const std::uint64_t from = op.operation == Operation::fill ? 0 : advance(place::rsi, false);
  if (op.operation == Operation::load) {
    machine.write({place::rax, op.width}, machine.load(from, op.width));
  } else {
    write_range(machine, op, from, advance(place::rdi, true), bytes);
  }
  if (op.is_repeated) machine.set(place::rcx, 0);
}

}  // namespace bytelane::profile::x86
