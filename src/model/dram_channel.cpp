#include "model/dram_channel.hpp"

#include <algorithm>
#include <utility>

namespace bytelane::model {
namespace {

// A candidate's order is one word, so that the choice among them needs no branch. From the top:
// clocks to wait (20 bits; no rule is that long), still queued (1), age (32), bank (11). The age
// wraps, which swaps the order of a few legal commands once in four billion requests.
constexpr unsigned wait_shift = 44;
constexpr unsigned age_shift = 11;
constexpr std::uint64_t still_queued = std::uint64_t{1} << 43U;
constexpr std::uint64_t any_priority = std::uint64_t{1} << wait_shift;

constexpr std::uint64_t priority_of(std::uint32_t age_order, std::uint32_t bank) {
  return (std::uint64_t{age_order} << age_shift) | bank;
}
constexpr std::uint32_t bank_of(std::uint64_t priority) {
  return static_cast<std::uint32_t>(priority % (1U << age_shift));
}

constexpr std::size_t direction(bool is_write) { return is_write ? 1 : 0; }
constexpr DramCommandKind burst_command(bool is_write) {
  return is_write ? DramCommandKind::write : DramCommandKind::read;
}

}  // namespace

DramChannel::DramChannel(const DramMemory& memory, const DramController& controller,
                         unsigned number)
    : timings_(memory.device().timings),
      burst_clocks_(memory.device().burst_clocks()),
      banks_per_group_(memory.device().banks_per_group),
      banks_per_rank_(memory.device().banks()),
      controller_(controller),
      timers_(memory.device(), memory.ranks()),
      banks_(std::size_t{banks_per_rank_} * memory.ranks()),
      refresh_due_clock_(controller.refresh ? timings_.refi : never) {
  for (unsigned bank = 0; bank < banks_.size(); ++bank) {
    banks_[bank].slots = timers_.slots_of(bank);
    banks_[bank].use.location = {.channel = number,
                                 .rank = bank / banks_per_rank_,
                                 .group = bank % banks_per_rank_ / banks_per_group_,
                                 .bank = bank % banks_per_group_};
  }
}

std::uint64_t DramChannel::accept(const DramLocation& location, bool is_write,
                                  std::uint64_t offered_clock) {
  while (queued_[direction(is_write)] == controller_.queue_depth) issue(next_step());
  while (now_ < offered_clock) {
    if (const Step step = next_step(); step.clock < offered_clock) {
      issue(step);
    } else {
      now_ = offered_clock;
    }
  }
  enqueue(location, is_write);
  return now_;
}

void DramChannel::drain() {
  while (unserved_ > 0) issue(next_step());
}

void DramChannel::enqueue(const DramLocation& location, bool is_write) {
  if (unserved_++ == 0) uncharged_idle_clocks_ = now_ - std::min(now_, last_burst_command_end_);
  const std::uint32_t number =
      (location.rank * banks_per_rank_) + (location.group * banks_per_group_) + location.bank;
  Bank& bank = banks_[number];
  bank.queues[direction(is_write)].push_back({now_, accepted_++, location.row, location.column});
  ++queued_[direction(is_write)];
  // A new request changes the bank's next command only if it hits a row about to be closed.
  if (bank.candidate == none || (location.row == bank.open_row &&
                                 candidates_[bank.candidate].kind == DramCommandKind::precharge)) {
    update_candidate(number);
  }
}

void DramChannel::update_candidate(std::uint32_t bank_number) {
  Bank& bank = banks_[bank_number];
  const auto& queue = bank.queues[direction(is_writing_)];
  if (!bank.opener && queue.empty()) {
    if (bank.candidate == none) return;
    banks_[bank_of(candidates_.back().priority)].candidate = bank.candidate;
    candidates_[bank.candidate] = candidates_.back();
    candidates_.pop_back();
    bank.candidate = none;
    return;
  }
  if (bank.candidate == none) {
    bank.candidate = static_cast<std::uint32_t>(candidates_.size());
    candidates_.push_back({.slots = bank.slots});
  }
  Candidate& candidate = candidates_[bank.candidate];
  if (bank.opener) {
    candidate.priority = priority_of(bank.opener->age_order, bank_number);
    candidate.kind = burst_command(bank.opener_writes);
    return;
  }
  auto request = queue.begin();
  if (bank.open_row == none) {
    candidate.kind = DramCommandKind::activate;
  } else if (const auto hit = std::ranges::find(queue, bank.open_row, &Waiting::row);
             hit != queue.end()) {
    candidate.kind = burst_command(is_writing_);
    request = hit;
  } else {
    candidate.kind = DramCommandKind::precharge;
  }
  candidate.priority = still_queued | priority_of(request->age_order, bank_number);
  candidate.queue_position = static_cast<std::uint32_t>(request - queue.begin());
}

// Turning the bus around is expensive, so writes wait until their queue is four fifths full, and
// then drain to under one fifth.
void DramChannel::choose_direction() {
  const auto [reads, writes] = queued_;
  const unsigned depth = controller_.queue_depth;
  const bool turns = is_writing_ ? reads > 0 && 5 * writes < depth
                                 : writes > 0 && (reads == 0 || 5 * writes > 4 * depth);
  if (!turns) return;
  is_writing_ = !is_writing_;
  direction_clock_ = now_;
  for (std::uint32_t bank = 0; bank < banks_.size(); ++bank) update_candidate(bank);
}

DramChannel::Step DramChannel::soonest(std::uint64_t from_clock,
                                       std::uint64_t priority_limit) const {
  std::uint64_t first = never;
  for (const Candidate& candidate : candidates_) {
    if (candidate.priority >= priority_limit) continue;
    const std::uint64_t clock = timers_.earliest(candidate.slots, candidate.kind).clock();
    const std::uint64_t wait_clocks = std::max(clock, from_clock) - from_clock;
    first = std::min(first, (wait_clocks << wait_shift) | candidate.priority);
  }
  if (first == never) return {};
  const std::uint32_t bank = bank_of(first);
  return {from_clock + (first >> wait_shift), bank, candidates_[banks_[bank].candidate].kind};
}

DramChannel::Step DramChannel::next_step() {
  choose_direction();
  const Step step = soonest(now_, any_priority);
  return step.clock < refresh_due_clock_ || !controller_.refresh ? step : refresh_step();
}

// When a refresh is due, requests whose row was just activated are served first. Then each rank is
// precharged and refreshed in turn.
DramChannel::Step DramChannel::refresh_step() const {
  const std::uint64_t from_clock = std::max(now_, refresh_due_clock_);
  if (const Step opener = soonest(from_clock, still_queued); opener.clock != never) return opener;
  const auto step_at = [&](std::uint32_t bank, DramCommandKind kind) {
    return Step{std::max(from_clock, timers_.earliest(banks_[bank].slots, kind).clock()), bank,
                kind};
  };
  for (std::uint32_t bank = refreshing_bank_; bank < banks_.size(); ++bank) {
    if (banks_[bank].open_row == none) continue;
    return step_at(bank - (bank % banks_per_rank_), DramCommandKind::precharge_all);
  }
  return step_at(refreshing_bank_, DramCommandKind::refresh);
}

void DramChannel::issue(const Step& step) {
  Bank& bank = banks_[step.bank];
  if (step.kind == DramCommandKind::precharge_all || step.kind == DramCommandKind::refresh) {
    issue_for_refresh(step);
  } else {
    issue_for_request(step, bank);
  }
  timers_.record(bank.slots, bank.use.location.rank, step.kind, step.clock);
  now_ = step.clock + 1;
}

void DramChannel::issue_for_request(const Step& step, Bank& bank) {
  auto& queue = bank.queues[direction(is_writing_)];
  const auto position = static_cast<std::ptrdiff_t>(candidates_[bank.candidate].queue_position);
  const Waiting request = bank.opener ? *bank.opener : *(queue.begin() + position);
  if (!bank.opener && step.kind != DramCommandKind::precharge) {
    queue.erase(queue.begin() + position);
    --queued_[direction(is_writing_)];
  }
  const Deadline deadline = timers_.earliest(bank.slots, step.kind);
  // If the command was legal before the request came, no timing rule delayed it, and only its own
  // latency (tRP or tRCD) is blamed.
  const bool was_held = deadline.clock() > std::max(request.arrival_clock, direction_clock_);

  if (step.kind == DramCommandKind::precharge) {
    keep(step, 0, 0);
    bank.held_by = was_held ? deadline.loss() : DramLoss::rp;
    bank.open_row = none;
  } else if (step.kind == DramCommandKind::activate) {
    keep(step, request.row, 0);
    if (!was_held) {
      bank.held_by = DramLoss::rcd;
    } else if (deadline.loss() != DramLoss::rp) {
      bank.held_by = deadline.loss();
    }
    bank.open_row = request.row;
    bank.opener = request;
    bank.opener_writes = is_writing_;
  } else {
    keep(step, request.row, request.column);
    charge_gap(step, bank, request);
    ++bank.use.requests;
    if (!bank.opener) ++bank.use.row_hits;
    bank.opener.reset();
    --unserved_;
  }
  update_candidate(step.bank);
}

void DramChannel::issue_for_refresh(const Step& step) {
  keep(step, 0, 0);
  const std::uint32_t next_rank_bank = step.bank + banks_per_rank_;
  if (step.kind == DramCommandKind::precharge_all) {
    for (std::uint32_t bank = step.bank; bank < next_rank_bank; ++bank) {
      banks_[bank].open_row = none;
      update_candidate(bank);
    }
    return;
  }
  refreshing_bank_ = next_rank_bank == banks_.size() ? 0 : next_rank_bank;
  if (refreshing_bank_ == 0) refresh_due_clock_ += timings_.refi;
}

// Every clock between the last burst and this one goes to exactly one cause.
void DramChannel::charge_gap(const Step& step, const Bank& bank, const Waiting& request) {
  const unsigned latency = step.kind == DramCommandKind::write ? timings_.cwl : timings_.cl;
  const bool is_first = data_end_clock_ == 0;
  std::uint64_t gap_clocks = step.clock + latency - data_end_clock_;
  data_end_clock_ = step.clock + latency + burst_clocks_;
  last_burst_command_end_ = step.clock + burst_clocks_;
  const std::uint64_t idle_clocks = std::exchange(uncharged_idle_clocks_, 0);
  if (gap_clocks == 0) return;

  const auto charge = [&](DramLoss loss, std::uint64_t at_most_clocks) {
    const std::uint64_t clocks = std::min(gap_clocks, at_most_clocks);
    lost_clocks_[static_cast<std::size_t>(loss)] += clocks;
    gap_clocks -= clocks;
  };
  if (is_first) charge(DramLoss::cas_latency, latency);
  charge(DramLoss::idle, idle_clocks);
  const Deadline deadline = timers_.earliest(bank.slots, step.kind);
  const std::uint64_t wanted_clock = std::max(request.arrival_clock, deadline.clock());
  charge(DramLoss::command_bus, step.clock - wanted_clock);
  if (idle_clocks == 0) charge(DramLoss::idle, wanted_clock - deadline.clock());
  charge(deadline.loss() == DramLoss::rcd ? bank.held_by : deadline.loss(), gap_clocks);
}

void DramChannel::keep(const Step& step, std::uint32_t row, std::uint32_t column) {
  if (commands_.size() >= controller_.commands_to_keep) return;
  DramLocation location = banks_[step.bank].use.location;
  location.row = row;
  location.column = column;
  commands_.push_back({step.clock, step.kind, location});
}

void DramChannel::add_to(DramResult& result) const {
  for (std::size_t loss = 0; loss < dram_loss_count; ++loss) {
    result.lost_clocks.at(loss) += lost_clocks_.at(loss);
  }
  result.lost_clocks[static_cast<std::size_t>(DramLoss::idle)] += result.clocks - data_end_clock_;
  for (const Bank& bank : banks_) {
    result.banks.push_back(bank.use);
    result.requests += bank.use.requests;
    result.row_hits += bank.use.row_hits;
    result.data_clocks += bank.use.requests * burst_clocks_;
  }
  result.commands.insert(result.commands.end(), commands_.begin(), commands_.end());
}

}  // namespace bytelane::model
