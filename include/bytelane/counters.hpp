#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "bytelane/count.hpp"
#include "bytelane/detail/seam.hpp"
#include "bytelane/error.hpp"

namespace bytelane {

enum class Threads : std::uint8_t {
  calling,  // the one that makes the Counters, whichever uses them
  all,      // those that exist, and the threads and child processes that start later
};

// A stopwatch for events. One thread at a time may use it. The events hold their hardware counters
// until it is destroyed, so that start() and stop() are only reads.
class Counters {
 public:
  // `events` as for `bytelane stat -e`: "page-faults,{cycles,instructions}:u". Throws Error:
  // bad_input for an unknown name, unavailable if not one of them can be counted.
  explicit Counters(std::string_view events, Threads threads = Threads::calling);
  Counters(Counters&& other) noexcept;
  Counters& operator=(Counters&& other) noexcept;
  ~Counters();

  // These two throw Error if called out of order. Intervals add up until reset().
  void start();
  void stop();
  void reset();
  // In the order of `events`. While running, up to now.
  [[nodiscard]] std::vector<Count> read();

  // How the latest read was made.
  [[nodiscard]] ReadPath read_path() const;
  [[nodiscard]] std::vector<Note> notes() const;

  Counters(detail::Seam seam, std::string_view events, Threads threads);  // not part of the API

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace bytelane
