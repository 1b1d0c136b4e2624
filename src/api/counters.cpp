#include "bytelane/counters.hpp"

#include <unistd.h>

#include <algorithm>

#include "api/totals.hpp"
#include "collect/counter_set.hpp"

namespace bytelane {

class Counters::State {
 public:
  State(Kernel& kernel, std::string_view events, Threads threads) {
    const Machine machine(kernel);
    if (threads == Threads::all) {
      process_ = std::make_unique<CounterSet>(
          attach_to_processes(kernel, machine, plan_for_own_threads(machine, events), {getpid()}));
      process_->start();
    } else {
      thread_ = std::make_unique<CounterReader>(
          kernel, machine, tried_plan_for_own_threads(kernel, machine, events));
    }
    if (!(thread_ ? thread_->counts_anything() : process_->counts_anything())) {
      throw nothing_counts(plan());
    }
    totals_.resize(plan().counters.size());
    at_start_.resize(totals_.size());
    latest_.resize(totals_.size());
    sample(latest_);  // so that the first interval does not pay for first use
  }

  [[nodiscard]] const Plan& plan() const { return thread_ ? thread_->plan() : process_->plan(); }
  [[nodiscard]] ReadPath read_path() const { return read_path_; }

  void start() {
    if (is_running_) throw bad_input("the counters are running already");
    is_running_ = has_run_ = true;
    sample(at_start_);
  }

  void stop() {
    if (!is_running_) throw bad_input("the counters are not running");
    add_running_interval(totals_);
    is_running_ = false;
  }

  void reset() {
    std::ranges::fill(totals_, Total{});
    has_run_ = is_running_;
    if (is_running_) sample(at_start_);
  }

  [[nodiscard]] std::vector<Count> read() {
    auto totals = totals_;
    if (is_running_) add_running_interval(totals);
    auto counts = counts_of(plan(), totals, thread_ ? CountScope::thread : CountScope::process);
    if (has_run_ && getpid() == maker_) return counts;
    const Reason reason{
        has_run_ ? "the counters belong to the parent process, from which this one was forked"
                 : "the counters have not been started"};
    for (auto& count : counts) withhold(count, reason);
    return counts;
  }

 private:
  void sample(std::vector<RawValue>& values) {
    if (thread_) {
      read_path_ = thread_->read(values);
      return;
    }
    std::ranges::transform(process_->snapshot().values, values.begin(),
                           [](const auto& value) { return value.value_or(unreadable_value); });
  }

  void add_running_interval(std::vector<Total>& totals) {
    sample(latest_);
    for (std::size_t index = 0; index < totals.size(); ++index) {
      const Total interval = interval_between(at_start_[index], latest_[index]);
      add_to(totals[index].sum, interval.sum);
      totals[index].fault = std::max(totals[index].fault, interval.fault);
    }
  }

  std::unique_ptr<CounterReader> thread_;  // one of these two
  std::unique_ptr<CounterSet> process_;
  std::vector<RawValue> at_start_;
  std::vector<RawValue> latest_;
  std::vector<Total> totals_;
  ReadPath read_path_ = ReadPath::system_call;
  pid_t maker_ = getpid();
  bool is_running_ = false;
  bool has_run_ = false;
};

Counters::Counters(std::string_view events, Threads threads)
    : Counters(linux_kernel(), events, threads) {}
Counters::Counters(detail::Seam seam, std::string_view events, Threads threads)
    : state_(std::make_unique<State>(*seam.kernel, events, threads)) {}
Counters::Counters(Counters&& other) noexcept = default;
Counters& Counters::operator=(Counters&& other) noexcept = default;
Counters::~Counters() = default;

void Counters::start() { state_->start(); }
void Counters::stop() { state_->stop(); }
void Counters::reset() { state_->reset(); }
std::vector<Count> Counters::read() { return state_->read(); }
ReadPath Counters::read_path() const { return state_->read_path(); }

std::vector<Note> Counters::notes() const {
  std::vector<Note> notes;
  add_notes(notes, state_->plan());
  return notes;
}

}  // namespace bytelane
