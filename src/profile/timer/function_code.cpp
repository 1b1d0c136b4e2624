#include "profile/timer/function_code.hpp"

#include <algorithm>
#include <deque>

namespace bytelane::profile {
namespace {

constexpr std::size_t most_searched_instructions = 512;

}  // namespace

FunctionCode::FunctionCode(std::vector<DecodedInstruction> instructions)
    : instructions_(std::move(instructions)) {
  for (std::size_t index = 0; index < size(); ++index) {
    const DecodedInstruction& instruction = instructions_[index];
    if (!instruction.target || instruction.flow == Flow::call) continue;
    if (const auto target = index_of(*instruction.target)) branches_to_.emplace(*target, index);
  }
}

std::optional<std::size_t> FunctionCode::index_of(std::uint64_t address) const {
  const auto found =
      std::ranges::lower_bound(instructions_, address, {}, &DecodedInstruction::address);
  if (found == instructions_.end() || found->address != address) return std::nullopt;
  return static_cast<std::size_t>(found - instructions_.begin());
}

std::vector<std::size_t> FunctionCode::successors(std::size_t index) const {
  const DecodedInstruction& instruction = instructions_[index];
  std::vector<std::size_t> next;
  if (instruction.flow != Flow::jump && index + 1 < size()) next.push_back(index + 1);
  if (instruction.target && instruction.flow != Flow::call) {
    if (const auto target = index_of(*instruction.target)) next.push_back(*target);
  }
  return next;
}

std::vector<std::size_t> FunctionCode::predecessors(std::size_t index) const {
  std::vector<std::size_t> before;
  if (index > 0 && instructions_[index - 1].flow != Flow::jump) before.push_back(index - 1);
  const auto [first, last] = branches_to_.equal_range(index);
  for (auto branch = first; branch != last; ++branch) before.push_back(branch->second);
  return before;
}

std::size_t FunctionCode::fused_start(std::size_t index) const {
  const bool is_fused = instructions_[index].flow == Flow::branch && index > 0 &&
                        instructions_[index - 1].fuses && !branches_to_.contains(index);
  return is_fused ? index - 1 : index;
}

std::vector<std::size_t> FunctionCode::cycle_through(std::size_t index) const {
  std::map<std::size_t, std::size_t> came_from;
  std::deque<std::size_t> queue{index};
  while (!queue.empty() && !came_from.contains(index) &&
         came_from.size() < most_searched_instructions) {
    for (const std::size_t next : successors(queue.front())) {
      if (came_from.emplace(next, queue.front()).second) queue.push_back(next);
    }
    queue.pop_front();
  }
  if (!came_from.contains(index)) return {};
  std::vector<std::size_t> cycle{came_from.at(index)};
  while (cycle.back() != index) cycle.push_back(came_from.at(cycle.back()));
  std::ranges::reverse(cycle);
  return cycle;
}

LoopTurn FunctionCode::turn_from(std::size_t index) const {
  std::vector<std::size_t> cycle = cycle_through(index);
  LoopTurn turn;
  for (const std::size_t step : cycle) turn.instructions.push_back(&instructions_[step]);
  std::ranges::sort(cycle);
  for (const std::size_t step : cycle) {
    // The loop's entry is the one place where other paths may join it.
    const bool is_joined = step != cycle.front() && predecessors(step).size() > 1;
    if (is_joined || instructions_[step].flow == Flow::call) turn.is_whole = false;
  }
  return turn;
}

std::vector<Assignment> FunctionCode::replay_for(std::size_t index) const {
  constexpr std::size_t longest_replay = 12;
  const auto& address = instructions_[index].memory.front().address;
  if (!address || (instructions_[index].results & address->registers()) == 0) return {};
  RegisterSet overwritten = instructions_[index].written();
  for (std::size_t first = index; first > 0 && index - first < longest_replay &&
                                  predecessors(first) == std::vector{first - 1};) {
    overwritten |= instructions_[--first].written();
    RegisterSet lost = overwritten;
    std::vector<Assignment> replay;
    for (const DecodedInstruction& step : std::span(instructions_).subspan(first, index - first)) {
      const auto& assignment = step.assignment;
      const bool can_run = assignment && (assignment->sources() & lost) == 0;
      lost |= step.written();
      if (!can_run) continue;
      lost &= ~register_bit(assignment->target) | step.results;
      replay.push_back(*assignment);
    }
    if ((lost & address->registers()) == 0) return replay;
  }
  return {};
}

std::optional<BaseOrigin> FunctionCode::base_origin_of(std::size_t index) const {
  const auto& address = instructions_[index].memory.front().address;
  const RegisterSet base = address ? register_bit(address->base) : 0;
  if ((instructions_[index].results & base) == 0) return std::nullopt;
  RegisterSet overwritten = instructions_[index].written();
  for (; index > 0 && predecessors(index) == std::vector{index - 1}; --index) {
    const DecodedInstruction& earlier = instructions_[index - 1];
    overwritten |= earlier.written();
    if ((earlier.written() & base) == 0) continue;
    const auto& assignment = earlier.assignment;
    if (!assignment || assignment->is_32_bit || !assignment->is_linear() ||
        (earlier.results & base) != 0)
      break;
    return BaseOrigin{assignment->sum, overwritten};
  }
  return std::nullopt;
}

Blame FunctionCode::blame_exactly(std::uint64_t ip) const {
  const auto index = index_of(ip);
  if (!index || instructions_[*index].memory.empty()) return {};
  return {.is_known = true, .instruction = &instructions_[*index], .turn = turn_from(*index)};
}

Blame FunctionCode::blame(std::uint64_t ip) const {
  const auto index = index_of(ip);
  if (!index) return {};
  if (instructions_[*index].repeats) {
    return {.is_known = true, .instruction = &instructions_[*index], .has_run = false};
  }
  std::vector<std::size_t> before = predecessors(*index);
  if (const auto cycle = before.size() > 1 ? cycle_through(*index) : std::vector<std::size_t>{};
      !cycle.empty()) {
    // The path into a loop is taken only once, so only the paths inside the loop count.
    const auto range = std::ranges::minmax(cycle);
    std::erase_if(before,
                  [&](std::size_t other) { return other < range.min || other > range.max; });
  }
  for (const std::size_t other : before) {
    const std::size_t start = fused_start(other);
    const DecodedInstruction& instruction = instructions_[start];
    if (instruction.flow == Flow::unknown) return {};
    if (instruction.memory.empty() || instruction.flow != Flow::onward) continue;
    if (before.size() > 1) return {};  // it may not have run
    return {.is_known = true,
            .instruction = &instruction,
            .turn = turn_from(start),
            .replay = replay_for(start),
            .base_origin = base_origin_of(start)};
  }
  return {.is_known = true};
}

}  // namespace bytelane::profile
