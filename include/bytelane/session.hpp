#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/detail/seam.hpp"
#include "bytelane/error.hpp"

namespace bytelane {

// What `bytelane record` measures, cut into steps by the caller. One thread at a time may use it.
class Session {
 public:
  // The words of the program's JSON, which name_of() gives.
  enum class Scope : std::uint8_t { command, cgroup, cpus, socket, machine, gpu };
  enum class Status : std::uint8_t { ok, high, idle, down, empty, unknown };
  enum class Method : std::uint8_t { counted, scaled, estimated };
  enum class Severity : std::uint8_t { note, warning, error };

  // NOLINTBEGIN(readability-redundant-member-init): else -Wextra warns of each field left out
  struct Options {
    // By the names of their arrays in the JSON, such as "dram". None = all. The events and metrics
    // below, and the sources that their formulas name, are measured in any case.
    std::vector<std::string> sources{};
    std::string events{};                           // as for -e; empty = those of `stat`
    std::vector<std::string> metrics{};             // each "NAME=FORMULA", or names as for -M
    bool whole_machine = false;                     // whose events; else this process's
    std::vector<int> gpus{};                        // none = all
    std::optional<double> peak_bytes_per_second{};  // of the machine's DRAM; else from its DIMMs
    std::optional<double> threshold{};              // the share of a limit above which it is HIGH
    // Live, about how long a step takes. In a replay, between samples that have no times.
    std::optional<double> interval_seconds{};
    std::string recording{};  // a file to write, for `bytelane report`
    bool replace_recording = false;
    std::string label{};  // a remark that every view shows
  };
  // NOLINTEND(readability-redundant-member-init)

  // One quantity: a value, or the reason that there is none.
  struct Value {
    std::string name;  // "read_bytes"
    std::string unit;
    std::optional<double> value;
    std::optional<double> per_second;        // a log without times has only this
    std::optional<double> running_fraction;  // share of the time on a hardware counter
    Method method = Method::counted;
    bool partial = false;  // some counters, or some of the time, are missing from it
    std::string reason;    // why there is no value, or why it is partial
    std::string fix;
  };

  struct Label {
    std::string key;
    std::string value;
  };

  // One place of one source. Dropping its last label gives its parent; the total has no labels.
  struct Row {
    std::string source;         // "dram"
    std::string place;          // "socket 1 uncore_imc_4", or an event's or a metric's name
    std::vector<Label> labels;  // socket = 1, channel = uncore_imc_4
    Scope scope = Scope::machine;
    Status status = Status::unknown;
    std::optional<double> limit_per_second;
    std::vector<Value> values;  // the same quantities in each row of a source
  };

  struct Finding {
    std::string code;
    Severity severity = Severity::note;
    std::string where;
    std::string evidence;
    std::string advice;
    std::optional<double> start_seconds;  // of an episode
    std::optional<double> duration_seconds;
  };

  // The rows of one step, or of all. It may outlive its session.
  class Frame {
   public:
    // A source's total ("dram", "bytes"), that of one place ("nvlink", "tx_bytes", "GPU 3"), or an
    // event or metric ("events", "cycles"). What the frame lacks has a reason and no value. Throws
    // Error for a source or a quantity that does not exist.
    [[nodiscard]] Value find(std::string_view source, std::string_view name,
                             std::string_view place = {}) const;
    // As the program prints them.
    [[nodiscard]] std::string json() const;
    [[nodiscard]] std::string table() const;

    bool is_summary = false;
    std::optional<double> seconds;      // unknown in a log without times
    std::optional<double> end_seconds;  // since the start
    std::string label;
    std::vector<Row> rows;
    std::vector<Finding> findings;  // the most severe first; most appear only in a summary

    struct Origin;  // not part of the API
    explicit Frame(Origin origin);

   private:
    std::shared_ptr<const Origin> origin_;
  };

  class Replay;

  // Counting starts here. Throws Error: bad_input for a wrong option, unavailable if nothing at all
  // can be measured, failed if the recording cannot be written.
  Session();
  explicit Session(const Options& options);

  // What happened since the step before, or since the start. In a forked child it throws.
  Frame step();
  // Of the steps so far, with the findings. Throws Error before the first.
  [[nodiscard]] Frame summary() const;
  // Ends the steps and the recording, and throws Error if part of that was lost. The destructor
  // does the same, but does not throw.
  void finish();

  Session(detail::Seam seam, const Options& options);  // not part of the API

 private:
  struct State;
  struct End {
    void operator()(State* state) const noexcept;
  };
  std::unique_ptr<State, End> state_;
};

// The frames of whatever `bytelane report` reads: a recording, or the saved output of perf stat or
// of NVIDIA's tools.
class Session::Replay {
 public:
  // Throws Error for a file that cannot be read, and for an option that only a live session has.
  // `more_paths` are further logs of the same run.
  explicit Replay(const std::string& path, const Options& options = {},
                  std::vector<std::string> more_paths = {});
  Replay(Replay&& other) noexcept;
  Replay& operator=(Replay&& other) noexcept;
  ~Replay();

  // None after the last.
  [[nodiscard]] std::optional<Frame> next();
  // Of the whole run, so it reads the frames that are left.
  [[nodiscard]] Frame summary();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

[[nodiscard]] const char* name_of(Session::Scope scope);
[[nodiscard]] const char* name_of(Session::Status status);
[[nodiscard]] const char* name_of(Session::Method method);
[[nodiscard]] const char* name_of(Session::Severity severity);

}  // namespace bytelane
