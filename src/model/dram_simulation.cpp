#include <algorithm>

#include "base/errors.hpp"
#include "bytelane/dram_model.hpp"
#include "model/dram_channel.hpp"

namespace bytelane::model {

struct DramSimulation::State {
  DramMemory memory;
  DramController controller;
  std::uint64_t capacity_bytes = memory.capacity_bytes();
  std::vector<DramChannel> channels;
  // Requests come in order, as many a clock as there are channels. One that must wait holds up
  // the rest. A channel runs only when it is offered one, since nothing else depends on it.
  std::uint64_t offer_clock = 0;
  std::size_t offered_this_clock = 0;
  std::uint64_t writes = 0;
  std::uint64_t wrapped_requests = 0;
};

DramSimulation::DramSimulation(const DramMemory& memory, const DramController& controller)
    : state_(std::make_unique<State>(State{memory, controller})) {
  constexpr unsigned deepest_queue = 1024;
  if (controller.queue_depth == 0 || controller.queue_depth > deepest_queue) {
    throw bad_input("a queue holds 1 to {} requests, not {}", deepest_queue,
                    controller.queue_depth);
  }
  for (unsigned channel = 0; channel < memory.channels(); ++channel) {
    state_->channels.emplace_back(memory, controller, channel);
  }
}

DramSimulation::DramSimulation(DramSimulation&& other) noexcept = default;
DramSimulation& DramSimulation::operator=(DramSimulation&& other) noexcept = default;
DramSimulation::~DramSimulation() = default;

void DramSimulation::add(const DramRequest& request) {
  State& state = *state_;
  state.writes += request.is_write ? 1 : 0;
  state.wrapped_requests += request.address >= state.capacity_bytes ? 1 : 0;
  const DramLocation location = state.memory.locate(request.address);
  const std::uint64_t clock =
      state.channels[location.channel].accept(location, request.is_write, state.offer_clock);
  if (clock > state.offer_clock) state.offered_this_clock = 0;
  state.offer_clock = clock;
  if (++state.offered_this_clock == state.channels.size()) {
    state.offered_this_clock = 0;
    ++state.offer_clock;
  }
}

DramResult DramSimulation::result() const {
  DramResult result{.writes = state_->writes,
                    .wrapped_requests = state_->wrapped_requests,
                    .peak_bytes_per_second = state_->memory.device().peak_bytes_per_second() *
                                             state_->memory.channels()};
  std::vector<DramChannel> channels = state_->channels;
  for (DramChannel& channel : channels) {
    channel.drain();
    result.clocks = std::max(result.clocks, channel.data_end_clock());
  }
  for (const DramChannel& channel : channels) channel.add_to(result);
  if (result.requests == 0) throw bad_input("there is no request to model");
  std::ranges::sort(result.commands, {}, [](const DramCommand& command) {
    return std::pair(command.clock, command.location.channel);
  });
  result.commands.resize(std::min(result.commands.size(), state_->controller.commands_to_keep));
  return result;
}

}  // namespace bytelane::model
