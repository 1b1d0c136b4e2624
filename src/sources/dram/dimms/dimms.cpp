#include "sources/dram/dimms/dimms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.hpp"

namespace bytelane {
namespace {

struct SpeedRange {
  std::string_view type;    // empty = any
  std::string_view vendor;  // likewise
  int least;                // MT/s
  int most;                 // with room for overclocking
};

// The first matching row applies. AMD firmware often reports the clock instead of MT/s, and a
// type's slowest speeds equal the clocks of its common ones, so on AMD those are not trusted.
constexpr auto speed_ranges = std::to_array<SpeedRange>({
    {"DDR2", "", 533, 1200},
    {"DDR3", intel_vendor, 800, 3200},
    {"DDR3", "", 1066, 3200},
    {"DDR4", intel_vendor, 1333, 5400},
    {"DDR4", amd_vendor, 1866, 5400},
    {"DDR4", "", 1600, 5400},
    {"DDR5", "", 3200, 18'000},
    {"MRDIMM", "", 3200, 18'000},
    {"LPDDR3", "", 1066, 2200},
    {"LPDDR4", "", 1600, 4300},
    {"LPDDR5", "", 3200, 11'000},
    {"", amd_vendor, 1866, 18'000},
    {"", "", 1066, 18'000},
});

// Firmware rounds 2666.67 either way, and some measures it.
bool is_about(int speed, int other) { return std::abs(speed - other) <= other / 100; }

// JEDEC's speeds go in steps of 266.67 MT/s. Only faster memory is tuned to lie between them.
bool is_between_slow_speeds(int speed) {
  return speed > 1066 && speed < 2000 &&
         std::ranges::none_of(std::array{1066, 1333, 1600, 1866},
                              [&](int standard) { return is_about(speed, standard); });
}

}  // namespace

bool names_dram(std::string_view type_or_technology) {
  const std::string name = lower_case(type_or_technology);
  return !name.ends_with("rom") &&
         std::ranges::none_of(std::array{"flash", "non-volatile", "nvdimm", "persistent", "optane"},
                              [&](const char* other) { return contains(name, other); });
}

bool names_generation(std::string_view type) {
  return contains(type, "DDR") || type.starts_with("HBM") || type == "MRDIMM";
}

CpuIdentity firmware_cpu(std::string_view maker, std::string_view name,
                         std::optional<std::uint32_t> signature) {
  CpuIdentity cpu{.name = std::string(name)};
  const std::string both = lower_case(fmt::format("{} {}", maker, name));
  if (contains(both, "intel")) cpu.vendor = intel_vendor;
  if (contains(both, "amd") || contains(both, "advanced micro")) cpu.vendor = amd_vendor;
  const auto bits = [&](unsigned first, unsigned mask) {
    return static_cast<int>((signature.value_or(0) >> first) & mask);
  };
  if (cpu.vendor.empty() || bits(8, 0xF) == 0) return cpu;
  cpu.family = bits(8, 0xF) + bits(20, 0xFF);
  cpu.model = bits(4, 0xF) + (16 * bits(16, 0xF));
  cpu.stepping = bits(0, 0xF);
  return cpu;
}

std::optional<std::string> doubt_about_speed(int megatransfers, const std::vector<Dimm>& dimms,
                                             const CpuIdentity& cpu) {
  for (const Dimm& dimm : dimms) {
    const SpeedRange range = *std::ranges::find_if(speed_ranges, [&](const SpeedRange& row) {
      return (row.type.empty() || row.type == dimm.type) &&
             (row.vendor.empty() || row.vendor == cpu.vendor);
    });
    const std::string type = dimm.type.empty() ? "DRAM" : dimm.type;
    if (const int rated = dimm.rated_megatransfers.value_or(0);
        is_about(2 * megatransfers, rated)) {
      return fmt::format(
          "the firmware's speed of {} is half the rated {} MT/s, so it may be the clock in MHz",
          megatransfers, rated);
    }
    if (megatransfers > range.most)
      return fmt::format("the firmware's speed of {} is too high for {}", megatransfers, type);
    if (megatransfers < range.least || is_between_slow_speeds(megatransfers)) {
      return fmt::format("the firmware's speed of {} is unlikely for {}, and may be the clock",
                         megatransfers, type);
    }
  }
  return std::nullopt;
}

}  // namespace bytelane
