#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "model/dram_timers.hpp"

namespace bytelane::model {

// One channel's controller. Of the commands that the timing rules allow soonest, it issues the
// oldest request's, and jumps to that clock. A request whose row was opened for it leaves the queue
// and goes first, and a row stays open while a queued request can hit it.
class DramChannel {
 public:
  DramChannel(const DramMemory& memory, const DramController& controller, unsigned number);

  // Runs until the request has room, at `offered_clock` or later. Returns that clock.
  std::uint64_t accept(const DramLocation& location, bool is_write, std::uint64_t offered_clock);
  // Serves all that is queued.
  void drain();
  [[nodiscard]] std::uint64_t data_end_clock() const { return data_end_clock_; }
  // Adds this channel's part to a result whose `clocks` is set.
  void add_to(DramResult& result) const;

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();

  struct Waiting {
    std::uint64_t arrival_clock;
    std::uint32_t age_order;  // lower is older
    std::uint32_t row;
    std::uint32_t column;
  };

  struct Bank {
    CommandTimers::Slots slots{};
    std::array<std::vector<Waiting>, 2> queues;  // reads and writes, oldest first
    std::uint32_t open_row = none;
    std::optional<Waiting> opener;  // the request that activated the row, until it is served
    bool opener_writes = false;
    std::uint32_t candidate = none;  // its place in `candidates_`
    // What held back the last precharge or activate. The burst that waits for it inherits that.
    DramLoss held_by = DramLoss::rcd;
    BankUse use;
  };

  // The next command of one bank.
  struct Candidate {
    std::uint64_t priority;  // lower goes first
    CommandTimers::Slots slots;
    std::uint32_t queue_position;
    DramCommandKind kind;
  };

  struct Step {
    std::uint64_t clock = never;
    std::uint32_t bank = 0;
    DramCommandKind kind = DramCommandKind::refresh;
  };

  void enqueue(const DramLocation& location, bool is_write);
  void update_candidate(std::uint32_t bank_number);
  void choose_direction();
  [[nodiscard]] Step soonest(std::uint64_t from_clock, std::uint64_t priority_limit) const;
  [[nodiscard]] Step next_step();
  [[nodiscard]] Step refresh_step() const;
  void issue(const Step& step);
  void issue_for_request(const Step& step, Bank& bank);
  void issue_for_refresh(const Step& step);
  void charge_gap(const Step& step, const Bank& bank, const Waiting& request);
  void keep(const Step& step, std::uint32_t row, std::uint32_t column);

  DramTimings timings_;
  unsigned burst_clocks_;
  unsigned banks_per_group_;
  unsigned banks_per_rank_;
  DramController controller_;
  CommandTimers timers_;
  std::vector<Bank> banks_;
  std::vector<Candidate> candidates_;

  std::uint64_t now_ = 0;  // the first clock with a free command bus
  std::uint32_t accepted_ = 0;
  std::array<unsigned, 2> queued_{};  // reads and writes
  unsigned unserved_ = 0;             // the queued requests and the banks' `opener`s
  bool is_writing_ = false;
  std::uint64_t direction_clock_ = 0;
  std::uint64_t refresh_due_clock_;
  std::uint32_t refreshing_bank_ = 0;  // the first bank of the rank to refresh next

  std::uint64_t data_end_clock_ = 0;
  std::uint64_t last_burst_command_end_ = 0;
  std::uint64_t uncharged_idle_clocks_ = 0;
  std::array<std::uint64_t, dram_loss_count> lost_clocks_{};
  std::vector<DramCommand> commands_;
};

}  // namespace bytelane::model
