#include "sources/dram/dimms/cpu_channels.hpp"

#include <array>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "events/controller_table.hpp"

namespace bytelane {
namespace {

struct ChannelsByName {
  std::string_view pattern;
  CpuChannels channels;
};

// Parts that share their model number with others that have more channels, or fewer.
constexpr auto channels_by_name = std::to_array<ChannelsByName>({
    {"*Threadripper PRO*", {8, false}},
    {"*Threadripper*", {4}},
    {"*Ryzen AI Max*", {4}},
    {"*EPYC 3[0-9][0-9][0-9]*", {4, false}},
    {"*EPYC 4[0-9][0-9][0-9]*", {2}},
    {"*EPYC 7[0-9][0-9A-Z][0-9]*", {8}},
    {"*EPYC 8[0-9][0-9][0-9]*", {6}},
    {"*Xeon* 6[357][0-9][0-9][EP]", {8, false}},
    {"*Xeon* 69[0-9][0-9][EP]*", {12}},
    {"*Xeon* W-2[12][0-9][0-9]*", {4}},
    {"*Xeon* w[357]-2[45][0-9][0-9]*", {4}},
    {"*Xeon* D-1[56][0-9][0-9]*", {2}},
    {"*Xeon* D-[12][0-9][0-9][0-9]*", {4, false}},
    {"*Xeon* E5-[12]4[0-9][0-9]*", {3}},
    {"*Xeon* E7-*", {8, false}},  // two behind each memory buffer
});

struct ChannelsByModel {
  CpuMatch cpu;
  CpuChannels channels;
};

// CPUs for which data/controllers.json gives no channel count, or too high a count.
std::optional<CpuChannels> channels_by_model(const CpuIdentity& cpu) {
  const auto intel = [](std::vector<int> models) {
    return CpuMatch{std::string(intel_vendor), 6, std::move(models)};
  };
  const auto amd = [](int family, std::vector<int> models) {
    return CpuMatch{std::string(amd_vendor), family, std::move(models)};
  };
  static const std::vector<ChannelsByModel> known{
      // Tiger Lake to Panther Lake
      {intel({0x8c, 0x8d, 0x97, 0x9a, 0xaa, 0xac, 0xb5, 0xb7, 0xba, 0xbd, 0xbf, 0xc5, 0xc6, 0xcc}),
       {2}},
      {intel({0xbe}), {1}},                                       // Alder Lake-N
      {intel({0x37, 0x4c, 0x5c, 0x7a, 0x96, 0x9c}), {2, false}},  // Atoms, Bay Trail to Jasper Lake
      {intel({0xad, 0xaf, 0xdd}), {12, false}},                   // Xeon 6
      {amd(23, {0xa0}), {1}},                                     // Mendocino
      {amd(26, {0x70}), {4}},                                     // Strix Halo
  };
  for (const ChannelsByModel& row : known) {
    if (row.cpu.matches(cpu)) return row.channels;
  }
  return std::nullopt;
}

}  // namespace

std::optional<CpuChannels> channels_of_cpu(const CpuIdentity& cpu) {
  for (const ChannelsByName& row : channels_by_name) {
    if (matches_glob(row.pattern, cpu.name)) return row.channels;
  }
  if (const auto channels = channels_by_model(cpu)) return channels;
  if (contains(cpu.name, "Ryzen") || contains(cpu.name, "Core(TM) Ultra")) return CpuChannels{2};
  const ControllerTable* table = controller_table_for(cpu);
  if (table == nullptr || !table->channels_per_socket) return std::nullopt;
  const int channels = *table->channels_per_socket;
  // A desktop Core built on a server die has fewer channels than the Xeon.
  if (channels > 2 && contains(cpu.name, "Core(TM)")) return CpuChannels{4, false};
  return CpuChannels{channels};
}

}  // namespace bytelane
