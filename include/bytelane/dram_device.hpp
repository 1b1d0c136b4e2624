#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bytelane/error.hpp"

namespace bytelane::model {

// In clocks; a clock is two transfers. _s applies between bank groups, _l within one.
struct DramTimings {
  unsigned cl = 0;
  unsigned cwl = 0;
  unsigned rcd = 0;
  unsigned rp = 0;
  unsigned ras = 0;
  unsigned rtp = 0;
  unsigned wr = 0;
  unsigned ccd_s = 0;
  unsigned ccd_l = 0;
  unsigned ccd_l_write = 0;
  unsigned rrd_s = 0;
  unsigned rrd_l = 0;
  unsigned faw = 0;
  unsigned wtr_s = 0;
  unsigned wtr_l = 0;
  unsigned refi = 0;
  unsigned rfc = 0;
  unsigned read_to_write_gap = 0;  // of the data bus, as it turns around
  unsigned rank_gap = 0;           // of the data bus, between two ranks' bursts
};

// One rank of chips on one channel. Every count is a power of two.
struct DramDevice {
  std::string name;
  std::string description;
  unsigned megatransfers_per_second = 0;
  unsigned bus_bits = 0;
  unsigned chip_bits = 0;
  unsigned burst_length = 0;
  unsigned bank_groups = 0;
  unsigned banks_per_group = 0;
  unsigned rows = 0;
  unsigned columns = 0;  // of one chip's row, each `chip_bits` wide
  DramTimings timings;

  [[nodiscard]] unsigned banks() const { return bank_groups * banks_per_group; }
  [[nodiscard]] unsigned burst_bytes() const { return bus_bits / 8 * burst_length; }
  [[nodiscard]] unsigned burst_clocks() const { return burst_length / 2; }
  [[nodiscard]] unsigned row_bytes() const { return bus_bits / 8 * columns; }
  [[nodiscard]] double peak_bytes_per_second() const {
    return megatransfers_per_second * 1e6 * bus_bits / 8;
  }
};

[[nodiscard]] const std::vector<DramDevice>& dram_presets();
// "ddr4-2400". Throws Error for an unknown name.
[[nodiscard]] const DramDevice& dram_preset(std::string_view name);

inline constexpr std::size_t most_device_file_bytes = 65536;
// One flat JSON object with a preset's fields. With "base", it need list only what differs.
[[nodiscard]] DramDevice parse_dram_device(std::string_view json_text);
// Throws Error, naming the field, unless the model can run this device.
void check_dram_device(const DramDevice& device);

}  // namespace bytelane::model
