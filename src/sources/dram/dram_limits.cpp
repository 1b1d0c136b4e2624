#include "sources/dram/dram_limits.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace bytelane {
namespace {

// A count and its time are not read at one instant, so a rate may slightly exceed the peak.
constexpr double peak_allowance = 1.05;

// The clock stops while DRAM sleeps, so only a rate that is a standard speed is believed.
std::optional<double> channel_peak_by_clock(const Reading& transfers) {
  for (const double megatransfers : {800, 1066, 1333, 1600, 1866, 2133, 2400, 2666, 2933, 3200}) {
    if (std::abs((transfers.per_second.value_or(0) / 1e6 / megatransfers) - 1) < 0.005) {
      return megatransfers * 1e6 * 8;
    }
  }
  return std::nullopt;
}

void set_peak(DramRow& row, double peak, LimitSource source, bool is_inferred) {
  row.peak = peak;
  row.peak_source = source;
  row.peak_is_inferred = is_inferred;
}

class LimitSetter {
 public:
  LimitSetter(std::vector<DramRow>& rows, const Plan& plan, const Window& window)
      : rows_(&rows), plan_(&plan), window_(&window), limits_(&dram_of(plan).limits) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (rows[at].place.is_socket()) sockets_.push_back(at);
      rows[at].is_comparable = rows[at].total.value && !rows[at].total.partial;
    }
  }

  void run() {
    for (const std::size_t socket : sockets_) set_socket(socket);
    set_machine();
    for (DramRow& row : *rows_) {
      row.exceeds_peak = row.peak && row.total.per_second > peak_allowance * *row.peak;
    }
    for (const DramRow& part : *rows_) {
      if (part.exceeds_peak) withhold_shares_above(part.place);
    }
    share_out_measured_limit();
  }

 private:
  [[nodiscard]] DramRow& row(std::size_t at) const { return (*rows_)[at]; }

  [[nodiscard]] int populated_in_machine() const {
    int channels = 0;
    for (const auto& entry : limits_->sockets) channels += entry.second.populated;
    return channels;
  }

  void withhold_shares_above(const DramPlace& place) {
    for (DramRow& whole : *rows_) {
      if (whole.place != place && !whole.place.is_machine() &&
          !(whole.place.is_socket() && whole.place.socket == place.socket))
        continue;
      whole.is_comparable = false;
      whole.has_impossible_part = true;
    }
  }

  // Which PMU counts which slot is not documented, so the firmware's order is trusted only if the
  // traffic agrees with it.
  void mark_empty(const std::vector<std::size_t>& channels, const SocketChannels& known,
                  int active) {
    bool order_fits = known.has_dimm.size() == channels.size();
    for (std::size_t at = 0; order_fits && at < channels.size(); ++at) {
      order_fits = known.has_dimm[at] || !(row(channels[at]).total.value > 0);
    }
    for (std::size_t at = 0; at < channels.size(); ++at) {
      const bool is_empty = active == known.populated || (order_fits && !known.has_dimm[at]);
      if (is_empty && row(channels[at]).is_comparable && row(channels[at]).total.value == 0) {
        row(channels[at]).status = Status::empty;
      }
    }
  }

  void set_socket(std::size_t at) {
    DramRow& socket = row(at);
    const auto channels = dram_of(*plan_).source.has_dimm_channels ? channels_of(*rows_, at)
                                                                   : std::vector<std::size_t>{};
    const auto active = static_cast<int>(std::ranges::count_if(channels, [&](std::size_t channel) {
      return row(channel).is_comparable && row(channel).total.value > 0;
    }));
    const auto known = limits_->sockets.find(socket.place.socket.value_or(0));
    const bool is_known = known != limits_->sockets.end();
    if (is_known) mark_empty(channels, known->second, active);
    // If every populated channel shows traffic, a PMU instance that fails has no DIMM behind it.
    if (is_known && active > 0 && active == known->second.populated &&
        !dram_of(*plan_).rows[at].partial) {
      socket.is_comparable = true;
    }
    const int seen = socket.is_comparable ? active : 0;
    const int populated = is_known ? known->second.populated : seen;

    auto channel_peak = limits_->channel_peak;
    LimitSource source = LimitSource::smbios;
    if (limits_->stated_peak) {
      source = LimitSource::flag;
      channel_peak =
          is_known ? std::optional(*limits_->stated_peak / populated_in_machine()) : std::nullopt;
      set_peak(socket, *limits_->stated_peak / static_cast<double>(sockets_.size()), source,
               sockets_.size() > 1);
    } else if (!channel_peak) {
      source = LimitSource::clock;
      channel_peak =
          channel_peak_by_clock(sum_counters(*plan_, *window_, dram_of(*plan_).rows[at].transfers));
    }
    if (!channel_peak) return;
    socket.peak.reset();
    if (populated > 0) {
      set_peak(socket, *channel_peak * populated, source,
               !is_known || limits_->channels_are_inferred);
    }
    for (const std::size_t channel : channels) {
      if (row(channel).status != Status::empty)
        set_peak(row(channel), *channel_peak, source, false);
    }
  }

  void set_machine() {
    DramRow& machine = row(0);
    if (!sockets_.empty()) {
      machine.is_comparable =
          std::ranges::all_of(sockets_, [&](std::size_t at) { return row(at).is_comparable; });
    }
    if (limits_->stated_peak) {
      set_peak(machine, *limits_->stated_peak, LimitSource::flag, false);
    } else if (limits_->machine_peak) {
      set_peak(machine, *limits_->machine_peak, LimitSource::smbios,
               limits_->channels_are_inferred);
    } else if (!sockets_.empty() && std::ranges::all_of(sockets_, [&](std::size_t at) {
                 return row(at).peak.has_value();
               })) {
      double sum = 0;
      for (const std::size_t at : sockets_) sum += row(at).peak.value_or(0);
      set_peak(machine, sum, row(sockets_[0]).peak_source, row(sockets_[0]).peak_is_inferred);
    }
  }

  // Splits the machine's limit in proportion to the peaks, or else evenly among the sockets.
  void share_out_measured_limit() {
    if (!limits_->measured) return;
    const auto machine_peak = row(0).peak;
    for (DramRow& part : *rows_) {
      if (part.place.is_machine()) {
        part.measured_limit = limits_->measured;
      } else if (part.peak && machine_peak) {
        part.measured_limit = *limits_->measured * *part.peak / *machine_peak;
      } else if (part.place.is_socket() && !machine_peak) {
        part.measured_limit = *limits_->measured / static_cast<double>(sockets_.size());
      }
    }
  }

  std::vector<DramRow>* rows_;
  const Plan* plan_;
  const Window* window_;
  const DramLimits* limits_;
  std::vector<std::size_t> sockets_;
};

}  // namespace

void add_limits(std::vector<DramRow>& rows, const Plan& plan, const Window& window) {
  LimitSetter(rows, plan, window).run();
}

std::vector<std::size_t> channels_of(const std::vector<DramRow>& rows, std::size_t socket_row) {
  std::vector<std::size_t> channels;
  for (std::size_t at = socket_row + 1; at < rows.size() && rows[at].place.channel; ++at) {
    if (rows[at].place.is_channel()) channels.push_back(at);
  }
  return channels;
}

}  // namespace bytelane
