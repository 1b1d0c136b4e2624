#include "profile/timer/loop_walk.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <set>

namespace bytelane::profile {
namespace {

// Ordered: a result is as bad as its worst source.
enum class Knowledge : std::uint8_t { known, from_fixed_place, scrambled };

struct Provenance {
  Knowledge knowledge = Knowledge::known;
  int loads = 0;  // in the longest chain that led to it

  void join(const Provenance& other) {
    knowledge = std::max(knowledge, other.knowledge);
    loads = std::max(loads, other.loads);
  }
};

struct WalkedAccess {
  Provenance provenance;
  std::uint64_t address = 0;
  std::uint32_t bytes = 0;

  [[nodiscard]] bool is_known() const { return provenance.knowledge == Knowledge::known; }
};

// Runs a loop's additions and multiplications on the sampled registers. It reads no memory.
class LoopWalker {
 public:
  LoopWalker(const LoopTurn& turn, const MachineState& state) : turn_(&turn), state_(state) {
    for (const DecodedInstruction* instruction : turn.instructions) {
      changing_ |= instruction->written();
    }
  }

  // The accesses of the next turn. The sampled instruction's is the last.
  std::vector<WalkedAccess> walk() {
    std::vector<WalkedAccess> accesses;
    const auto& instructions = turn_->instructions;
    for (std::size_t step = 1; step <= instructions.size(); ++step) {
      run(*instructions[step % instructions.size()], accesses);
    }
    return accesses;
  }

 private:
  [[nodiscard]] Provenance provenance_of(RegisterSet registers) const {
    Provenance joined;
    for (; registers != 0; registers &= registers - 1) {
      joined.join(provenances_.at(static_cast<std::size_t>(std::countr_zero(registers))));
    }
    return joined;
  }

  void run(const DecodedInstruction& instruction, std::vector<WalkedAccess>& accesses) {
    Provenance result = provenance_of(instruction.sources);
    if (instruction.memory.empty()) result.knowledge = Knowledge::scrambled;
    for (const MemoryOperand& operand : instruction.memory) {
      const RegisterSum sum = operand.address.value_or(RegisterSum{});
      WalkedAccess access{provenance_of(sum.registers()), sum.value(state_), operand.bytes};
      if (!operand.address) access.provenance.join({Knowledge::from_fixed_place});
      if (operand.has_vector_index) access.provenance.join({Knowledge::scrambled});
      accesses.push_back(access);
      // A value from a fixed address may be a loop counter that is kept on the stack.
      const bool is_fixed = (sum.registers() & changing_) == 0;
      result.join({is_fixed ? Knowledge::from_fixed_place : Knowledge::scrambled,
                   access.provenance.loads + 1});
    }
    if (const auto& assignment = instruction.assignment) {
      Provenance provenance = provenance_of(assignment->sources());
      if (!assignment->is_linear()) provenance.knowledge = Knowledge::scrambled;
      provenances_.at(assignment->target) = provenance;
      assignment->run(state_);
    }
    for (RegisterSet left = instruction.results; left != 0; left &= left - 1) {
      provenances_.at(static_cast<std::size_t>(std::countr_zero(left))) = result;
    }
  }

  const LoopTurn* turn_;
  MachineState state_;
  RegisterSet changing_ = 0;
  std::array<Provenance, std::tuple_size_v<RegisterValues>> provenances_{};
};

using Pieces = std::map<std::int64_t, std::uint32_t>;  // bytes by their offset in one step

// Into how many equal parts unrolling has cut one step.
std::int64_t unrolling_of(const Pieces& pieces, std::int64_t step_bytes) {
  for (auto parts = std::ssize(pieces); parts > 1; --parts) {
    const auto recurs = [&](const auto& piece) {
      const auto next = pieces.find((piece.first + (step_bytes / parts)) % step_bytes);
      return next != pieces.end() && next->second == piece.second;
    };
    if (step_bytes % parts == 0 && std::ranges::all_of(pieces, recurs)) return parts;
  }
  return 1;
}

AccessShape stepping_shape(const std::vector<WalkedAccess>& turn,
                           const std::vector<WalkedAccess>& next_turn, bool is_whole) {
  const std::uint64_t origin = turn.back().address;
  const std::uint64_t step = next_turn.back().address - origin;
  const std::int64_t step_bytes = std::abs(static_cast<std::int64_t>(step));
  Pieces pieces;
  std::set<std::int64_t> used_bytes;
  std::set<std::uint64_t> lines;
  for (std::size_t index = 0; index < turn.size(); ++index) {
    const WalkedAccess& access = turn[index];
    const auto distance = static_cast<std::int64_t>(access.address - origin);
    if (!access.is_known() || next_turn[index].address - access.address != step ||
        distance <= -step_bytes || distance >= step_bytes) {
      continue;
    }
    const std::int64_t offset = (distance + step_bytes) % step_bytes;
    pieces[offset] = std::max(pieces[offset], access.bytes);
    for (std::uint32_t byte = 0; byte < access.bytes; ++byte) {
      used_bytes.insert((offset + byte) % step_bytes);
      lines.insert((access.address + byte) / line_bytes);
    }
  }
  const auto used = static_cast<double>(used_bytes.size());
  const double lines_per_step = std::min(static_cast<double>(lines.size()),
                                         static_cast<double>(step_bytes) / double{line_bytes});
  const bool is_dense = std::ssize(used_bytes) == step_bytes;
  AccessShape shape{
      .pattern = is_dense ? Pattern::sequential : Pattern::strided,
      .stride_bytes = static_cast<std::int64_t>(step) / unrolling_of(pieces, step_bytes)};
  if (is_whole || is_dense) shape.used_bytes_per_line = used / lines_per_step;
  return shape;
}

}  // namespace

LoopReading read_loop(const LoopTurn& turn, const MachineState& state) {
  if (turn.instructions.empty() || turn.instructions.front()->memory.size() != 1) return {};
  LoopWalker walker(turn, state);
  const std::array turns{walker.walk(), walker.walk(), walker.walk(), walker.walk()};
  const auto own = [&](std::size_t number) { return turns.at(number).back(); };
  LoopReading reading{.is_in_loop = true};
  if (own(0).is_known()) reading.next_address = own(0).address;
  if (own(3).provenance.loads > own(2).provenance.loads) {
    reading.shape.pattern = Pattern::chase;
  } else if (own(1).is_known() && own(2).is_known() && own(3).is_known()) {
    constexpr std::uint64_t longest_step_bytes = std::uint64_t{1} << 32U;
    const std::uint64_t step = own(2).address - own(1).address;
    if (own(3).address - own(2).address != step) {
      reading.is_scrambled = true;
    } else if (step != 0 && std::min(step, -step) < longest_step_bytes) {
      reading.shape = stepping_shape(turns[1], turns[2], turn.is_whole);
    }
  } else {
    reading.is_scrambled = own(3).provenance.knowledge == Knowledge::scrambled;
  }
  return reading;
}

}  // namespace bytelane::profile
