#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "profile/symbols/binary.hpp"
#include "profile/timer/function_code.hpp"
#include "profile/timer/loop_walk.hpp"

namespace bytelane::profile {

enum class AddressKind : std::uint8_t {
  exact,
  next_turn,   // the load overwrote its address, but the loop tells where it goes next
  array_base,  // the index is lost
};

struct SampledAddress {
  std::uint64_t address = 0;
  AddressKind kind = AddressKind::exact;
};

// Where the blamed instruction's operand pointed, from the registers that the sample found.
[[nodiscard]] std::optional<SampledAddress> address_of(const Blame& blame,
                                                       const MemoryOperand& operand,
                                                       const MachineState& state);

// Decodes each sampled function once, and starts afresh when the cache grows too large.
class BlameCache {
 public:
  using Rule = Blame (FunctionCode::*)(std::uint64_t) const;

  BlameCache(const Architecture& architecture, Rule rule)
      : architecture_(&architecture), rule_(rule) {}

  // The result is valid until the next call.
  [[nodiscard]] const Blame& at(const Location& ip);

 private:
  const Architecture* architecture_;
  Rule rule_;
  std::map<Location, FunctionCode> functions_;
  std::map<Location, Blame> blames_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace bytelane::profile
