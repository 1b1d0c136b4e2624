// Usage: training_example FILE
// Records examples/emulated_training.bytelane: a made-up training job on a fake kernel and scripted
// GPUs. It loads its data, trains, saves a checkpoint, and then 8 links of GPU 2 fail.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "fake_nvml/api.hpp"
#include "support/fake_kernel.hpp"
#include "support/link_machines.hpp"

namespace {

using namespace bytelane;
using namespace bytelane::test;
using nlohmann::json;

enum class Work : std::uint8_t { read, shuffle, upload, compute, all_reduce, save };

struct Phase {
  Work work;
  int from;
  int until;
};

constexpr int failure_second = 55;
constexpr int run_seconds = 79;
constexpr double all_reduce_bytes = 576e9;  // that each GPU sends and receives in a step

std::vector<Phase> job_phases() {
  std::vector<Phase> phases;
  int now = 0;
  const auto add = [&](Work work, int seconds) {
    phases.push_back({work, now, now + seconds});
    now += seconds;
  };
  add(Work::read, 6);
  add(Work::shuffle, 5);
  add(Work::upload, 4);
  while (now < run_seconds) {
    if (now == 40) add(Work::save, 5);
    add(Work::compute, 3);
    add(Work::all_reduce, now < failure_second ? 2 : 3);
  }
  return phases;
}

// A few percent, different for each second and each counter.
double ripple(int second, double seed) { return 1 + (0.03 * std::sin((second * 2.4) + seed)); }

json gpu_script(const std::vector<Phase>& phases) {
  json script{{"machine", "h100"}};
  script["faults"].push_back({{"kind", "down"},
                              {"gpus", {2}},
                              {"links", {10, 11, 12, 13, 14, 15, 16, 17}},
                              {"from", failure_second}});
  for (const auto& [work, from, until] : phases) {
    const double memory = work == Work::compute ? 2.1e12 : 0.25e12;
    const bool is_training = work == Work::compute || work == Work::all_reduce;
    const double input = work == Work::upload ? 38e9 : 3e9;
    script["paths"].push_back(
        {{"from", from},
         {"until", until},
         {"busy", is_training ? 100 : 10},
         {"memory", is_training ? memory * ripple(from, 0) : 40e9},
         {"pcie_rx", work == Work::upload || work == Work::compute ? input : 1e8},
         {"pcie_tx", work == Work::save ? 14e9 : 1e8}});
    for (int gpu = 0; gpu < 4 && work == Work::all_reduce; ++gpu) {
      const double rate =
          all_reduce_bytes / (until - from) / (gpu == 2 && from >= failure_second ? 10 : 18);
      script["traffic"].push_back(
          {{"gpus", {gpu}}, {"from", from}, {"until", until}, {"tx", rate}, {"rx", rate}});
    }
  }
  return script;
}

// Of one socket, for each kind of work.
struct SocketLoad {
  double dram_bytes_per_second;
  double upi_bytes_per_second;
  double busy_cpus;
};

SocketLoad load_of(Work work, int socket) {
  static constexpr std::array<std::array<SocketLoad, 2>, 6> loads{{
      {{{70e9, 6e9, 9}, {55e9, 6e9, 7}}},
      {{{262e9, 24e9, 20}, {110e9, 22e9, 20}}},
      {{{95e9, 9e9, 4}, {90e9, 9e9, 4}}},
      {{{32e9, 3e9, 6}, {30e9, 3e9, 6}}},
      {{{9e9, 1e9, 2}, {8e9, 1e9, 2}}},
      {{{64e9, 4e9, 3}, {60e9, 4e9, 3}}},
  }};
  return loads.at(static_cast<std::size_t>(work)).at(static_cast<std::size_t>(socket));
}

double counts_per_second(const PerfRequest& request, Work work, int second) {
  const auto [dram, upi, cpus] = load_of(work, request.cpu < 20 ? 0 : 1);
  const auto type = static_cast<int>(request.code.type);
  const std::uint64_t config = request.code.config;
  const double noise = ripple(second, type);
  if (type >= first_upi_type) {
    if (config == 0x01) return 2e9;  // the link's clock
    const double data_slots = upi / 2 * 9 / 64 * noise;
    return config == 0x9702 ? data_slots / 3 : data_slots;
  }
  if (request.code.type >= FakeKernel::first_uncore_type)
    return dram / 8 / 64 * noise * ((config >> 8U) == 0xf0 ? 0.3 : 0.7);
  // Cycles, and then instructions, of which there are fewer while the cores wait for memory.
  const double cycles = cpus / 20 * 2.5e9 * noise;
  return config == 0 ? cycles : cycles * (work == Work::shuffle ? 0.3 : 1.6);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a failure may end this tool
int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::vector<Phase> phases = job_phases();
  FakeKernel kernel;
  kernel.files = x86_machine({.model = 0x8f, .boxes = 8});
  std::string& cpuinfo = kernel.files["/proc/cpuinfo"];
  cpuinfo.replace(cpuinfo.find("Test"), 4, "Emulated");
  add_upi(kernel.files);
  kernel.rate_of = [&](const PerfRequest& request) {
    const auto second = static_cast<int>(to_seconds(kernel.time));
    const auto phase =
        std::ranges::upper_bound(phases, std::min(second, run_seconds - 1), {}, &Phase::until);
    return Rate{counts_per_second(request, phase->work, second)};
  };
  fake_nvml::fake_nvml_set_clock(
      [](void* clock) { return to_seconds(*static_cast<Nanoseconds*>(clock)); }, &kernel.time);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet
  setenv("FAKE_NVML", gpu_script(phases).dump().c_str(), 1);
  return cli::run({"record", "-o", argv[1], "--anonymous", "--duration",
                   std::to_string(run_seconds), "--gpu", "0-3", "--peak", "614.4", "-e",
                   "cycles,instructions", "--metric", "ipc=[instructions] / [cycles]", "--label",
                   "Emulated: a made-up training job on scripted counters, with no real traffic"},
                  {.kernel = &kernel, .nvml_library = BYTELANE_FAKE_NVML});
}
