// Usage: long_recording FILE SECONDS
// Writes a recording of 24 channels and 144 links with made-up traffic. Every link has a spike
// of 1 s after a third of the run, and socket 1 is at its limit for 5 s after two thirds.
#include <iostream>
#include <random>

#include "sources/dram/dram_plan_types.hpp"
#include "sources/nvlink/link_sample.hpp"
#include "store/recording.hpp"

namespace {

using namespace bytelane;

Plan large_plan() {
  Plan plan{.label = "Made-up traffic, for a benchmark"};
  dram_of(plan).limits.channel_peak = 38.4e9;
  dram_of(plan).rows.emplace_back();
  for (int socket = 0; socket < 2; ++socket) {
    const std::size_t socket_row = dram_of(plan).rows.size();
    dram_of(plan).rows.push_back({.place = DramPlace{.socket = socket}});
    for (int channel = 0; channel < 12; ++channel) {
      dram_of(plan).rows.push_back(
          {.place = DramPlace{socket, fmt::format("channel_{}", channel)}});
      for (const auto list : {&DramRowPlan::reads, &DramRowPlan::writes}) {
        const std::size_t counter = plan.add({.subject = Subject::cpu, .scale = 64});
        for (const std::size_t row : {std::size_t{0}, socket_row, dram_of(plan).rows.size() - 1})
          (dram_of(plan).rows[row].*list).push_back(counter);
      }
    }
  }
  for (int index = 0; index < 8; ++index) {
    GpuPlan& gpu =
        gpus_of(plan).emplace_back(GpuPlan{.index = index, .name = "GPU", .source = "nvml"});
    for (int link = 0; link < 18; ++link)
      gpu.links.push_back({.index = link, .wire_bytes_per_second = 26.562e9});
  }
  return plan;
}

void write(const std::string& path, int seconds) {
  const Plan plan = large_plan();
  RecordingWriter writer(path, true);
  writer.begin(plan, {.subject = "A long run"});
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  Snapshot snapshot;
  snapshot.values.assign(plan.counters.size(), RawValue{});
  snapshot.of<GpuSamples>().assign(8,
                                   {.links = std::vector<LinkSample>(18, {.errors = {0, 0, 0}})});
  for (int second = 0; second <= seconds; ++second) {
    snapshot.time = std::chrono::seconds(second);
    const auto now_ns = static_cast<std::uint64_t>(snapshot.time.count());
    const bool is_in_burst = second > seconds * 2 / 3 && second <= (seconds * 2 / 3) + 5;
    for (std::size_t at = 0; at < snapshot.values.size(); ++at) {
      const bool is_high = is_in_burst && at >= snapshot.values.size() / 2;
      const std::uint64_t lines = (is_high ? 240'000'000 : 80'000'000) + (random() % 40'000'000);
      snapshot.values[at] = {snapshot.values[at].value_or(RawValue{}).count + lines, now_ns,
                             now_ns};
    }
    for (GpuSample& gpu : snapshot.of<GpuSamples>()) {
      for (LinkSample& link : gpu.links) {
        link.time = snapshot.time;
        for (const auto side : {&Directions<std::optional<std::uint64_t>>::tx,
                                &Directions<std::optional<std::uint64_t>>::rx}) {
          const std::uint64_t bytes =
              second == seconds / 3 ? 20'000'000'000 : 6'000'000'000 + (random() % 4'000'000'000);
          link.payload_bytes.*side = (link.payload_bytes.*side).value_or(0) + bytes;
          link.wire_bytes.*side = (link.wire_bytes.*side).value_or(0) + (bytes * 5 / 4);
        }
      }
    }
    writer.add(snapshot);
  }
  writer.finish({});
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw bad_input("usage: long_recording FILE SECONDS");
    write(argv[1], parse_int(argv[2]).value_or(0));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
