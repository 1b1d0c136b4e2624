#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/plan.hpp"

namespace bytelane {

inline constexpr auto unattributed_group = "unattributed";

// An empty field stands for all.
struct DramPlace {
  std::optional<int> socket;
  std::optional<std::string> channel;
  std::optional<int> rank;
  std::optional<int> bank;
  std::optional<std::string> group;  // resctrl's

  [[nodiscard]] bool is_machine() const { return !socket && !channel && !group; }
  [[nodiscard]] bool is_socket() const { return socket && !channel; }
  [[nodiscard]] bool is_channel() const { return channel && !rank; }
  bool operator==(const DramPlace&) const = default;
};

// The lists hold indices of counters.
struct DramRowPlan {
  DramPlace place;
  std::vector<std::size_t> reads;
  std::vector<std::size_t> writes;
  std::vector<std::size_t> unsplit;  // reads and writes together
  std::vector<std::size_t> less;     // subtracted from the total
  // These six share one scale, and only their quotients have a meaning.
  std::vector<std::size_t> columns;
  std::vector<std::size_t> activates;
  std::vector<std::size_t> miss_precharges;
  std::vector<std::size_t> queue_inserts;
  std::vector<std::size_t> queue_occupancy;
  std::vector<std::size_t> queue_clocks;
  std::vector<std::size_t> transfers;  // a socket's DRAM clock
  bool partial = false;                // the counters do not see all of the place's traffic
  std::optional<Reason> unavailable;   // why there are no counters, or why it is partial
  std::optional<double> baseline_bytes_per_second;  // before the command started

  [[nodiscard]] std::vector<std::size_t> traffic() const {
    std::vector<std::size_t> all = reads;
    all.insert(all.end(), writes.begin(), writes.end());
    all.insert(all.end(), unsplit.begin(), unsplit.end());
    return all;
  }
};

struct DramSourceFacts {
  std::string name;
  bool in_bytes = true;  // else in transactions of an unknown size
  bool is_estimate = false;
  bool has_dimm_channels = true;  // a channel's row is one 64-bit channel
};

struct SocketChannels {
  int populated = 0;
  std::vector<bool> has_dimm;  // for each channel in the firmware's order, where it names them
};

// What is known of the limit before anything is counted. Rates are bytes per second.
struct DramLimits {
  std::optional<double> stated_peak;   // by the user, for the machine
  std::optional<double> channel_peak;  // from SMBIOS
  std::optional<double> machine_peak;
  std::map<int, SocketChannels> sockets;  // empty = unknown
  bool channels_are_inferred = false;
  std::optional<Reason> why_no_peak;
  std::optional<double> measured;  // on the bus, for the machine
};

struct DramPlan {
  std::vector<DramRowPlan> rows;  // a total stands before the rows it sums
  DramSourceFacts source;
  DramLimits limits;
};

[[nodiscard]] auto& dram_of(auto& plan) { return plan.template of<DramPlan>(); }

}  // namespace bytelane
