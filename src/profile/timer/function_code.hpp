#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "profile/timer/instruction.hpp"

namespace bytelane::profile {

// One iteration ("turn") of a loop.
struct LoopTurn {
  std::vector<const DecodedInstruction*> instructions;
  bool is_whole = true;  // it calls nothing, and the loop has no other path
};

// How a load's base register was computed, just before the load overwrote it.
struct BaseOrigin {
  RegisterSum sum;
  RegisterSet overwritten = 0;  // since then
};

// The instruction that a sample's time is charged to.
struct Blame {
  bool is_known = false;
  const DecodedInstruction* instruction = nullptr;  // none where that accessed no memory
  bool has_run = true;                              // false in the middle of a string instruction
  LoopTurn turn;  // from that instruction on; empty outside a loop
  // Running these again gives back the address registers that the load overwrote.
  std::vector<Assignment> replay;
  std::optional<BaseOrigin> base_origin;
};

// A function's instructions and control flow. What it returns points into it.
class FunctionCode {
 public:
  explicit FunctionCode(std::vector<DecodedInstruction> instructions);

  [[nodiscard]] std::size_t size() const { return instructions_.size(); }
  // An interrupt lets the oldest instruction finish, so a sample at `ip` is charged to the
  // instruction before it.
  [[nodiscard]] Blame blame(std::uint64_t ip) const;
  // For a sample that names the accessing instruction itself.
  [[nodiscard]] Blame blame_exactly(std::uint64_t ip) const;

 private:
  [[nodiscard]] std::optional<std::size_t> index_of(std::uint64_t address) const;
  [[nodiscard]] std::vector<std::size_t> successors(std::size_t index) const;
  [[nodiscard]] std::vector<std::size_t> predecessors(std::size_t index) const;
  [[nodiscard]] std::size_t fused_start(std::size_t index) const;
  // The shortest path from an instruction back to itself.
  [[nodiscard]] std::vector<std::size_t> cycle_through(std::size_t index) const;
  [[nodiscard]] LoopTurn turn_from(std::size_t index) const;
  [[nodiscard]] std::vector<Assignment> replay_for(std::size_t index) const;
  [[nodiscard]] std::optional<BaseOrigin> base_origin_of(std::size_t index) const;

  std::vector<DecodedInstruction> instructions_;
  std::multimap<std::size_t, std::size_t> branches_to_;
};

}  // namespace bytelane::profile
