#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/results.hpp"
#include "bench/team.hpp"
#include "system/machine.hpp"

namespace bytelane {

struct Effort {
  int samples = 11;
  int attempts = 3;                  // at most, if a measurement is disturbed
  double sample_seconds = 0.02;      // at least
  double tuning_seconds = 3;         // for each kernel, at most
  std::uint64_t cache_multiple = 8;  // default size over the total cache size
  std::uint64_t least_default_bytes = std::uint64_t{1} << 30U;
};

struct Sample {
  double value = 0;
  Timing timing;
};

// What was seen around the samples of one figure.
struct Conditions {
  double seconds = 0;
  double cpu_share = 1;
  double stolen_seconds = 0;  // for each CPU
  std::optional<double> spread;
};

// Why the figure should not be trusted; empty if it can be.
[[nodiscard]] std::string disturbance_in(const Conditions& conditions);

inline constexpr const char* disturbance_advice =
    "run it again when the machine, and a guest's host, are quiet; under a CPU quota, use fewer "
    "CPUs";

// What the experiments share: the machine, how hard to try, and when to stop.
class Bench {
 public:
  using Progress = std::function<void(const std::string& step)>;

  // `cpus` are those that may be used. Ctrl-C is noticed only inside a SignalScope.
  Bench(Kernel& kernel, const Machine& machine, const std::vector<int>& cpus, Effort effort,
        Progress progress);

  [[nodiscard]] const Machine& machine() const { return *machine_; }
  [[nodiscard]] const Effort& effort() const { return effort_; }
  // One CPU of every core first, then their SMT siblings. Throws Error if there are not that many.
  [[nodiscard]] std::vector<int> cpus(std::optional<int> count = {}) const;

  // From then on is_stopped() is true, until a later time is given.
  void stop_at(double clock_time_seconds) { deadline_seconds_ = clock_time_seconds; }
  [[nodiscard]] bool is_stopped();
  [[nodiscard]] StopCheck stop_check() const;
  [[nodiscard]] std::optional<int> stop_signal() const { return stop_signal_; }
  // Announces a step; false if it should not be taken.
  [[nodiscard]] bool begin(const std::string& step);

  // `wanted` if memory allows it, else an Error; by default, far more than the CPUs' caches hold.
  [[nodiscard]] std::uint64_t working_set_bytes(const std::vector<int>& cpus,
                                                std::optional<std::uint64_t> wanted) const;
  // A warning if much of `bytes` would fit in the CPUs' caches.
  [[nodiscard]] std::optional<Finding> cache_warning(const std::vector<int>& cpus,
                                                     std::uint64_t bytes) const;
  // Adds that warning; false if there is none.
  bool warn_if_cached(Experiment& experiment, const std::vector<int>& cpus,
                      std::uint64_t bytes) const;

  // How many repeats make a sample long enough; finding out also warms the caches.
  [[nodiscard]] std::size_t calibrate(const std::function<Timing(std::size_t repeats)>& run) const;
  // None if it was stopped before there were enough samples.
  [[nodiscard]] std::optional<Figure> measure(const std::vector<int>& cpus,
                                              const std::function<Sample()>& sample);
  // For one thread: the nanoseconds that each of the `steps` in a repeat takes.
  [[nodiscard]] std::optional<Figure> nanoseconds_per_step(
      int cpu, std::size_t steps, const std::function<void(std::size_t repeats)>& work);
  // Of the current step; measure() does this by itself. Empty text is no disturbance.
  void note_disturbance(const std::string& disturbance);
  // Adds the findings about an early stop, and about the steps disturbed since last time.
  void conclude(Experiment& experiment);

 private:
  [[nodiscard]] std::optional<Figure> take_samples(const std::vector<int>& cpus,
                                                   const std::function<Sample()>& sample);

  Kernel* kernel_;
  const Machine* machine_;
  std::vector<int> cpus_;
  Effort effort_;
  Progress progress_;
  Plan dram_plan_;
  std::optional<double> deadline_seconds_;
  std::optional<int> stop_signal_;
  std::string step_ = "the start";
  bool cut_short_ = false;
  std::vector<std::string> disturbed_steps_;
  std::string first_disturbance_;
};

}  // namespace bytelane
