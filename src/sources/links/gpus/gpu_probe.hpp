#pragma once

#include "base/errors.hpp"
#include "sources/links/pcie/pcie_state.hpp"
#include "system/gpm_sampler.hpp"
#include "system/nvml_calls.hpp"

namespace bytelane {

enum class GpuRate : std::uint8_t {
  memory,
  pcie_tx,
  pcie_rx,
  c2c_tx,
  c2c_rx,
  c2c_tx_wire,
  c2c_rx_wire
};
inline constexpr std::size_t gpu_rate_count = 7;
using GpuRates = std::array<std::optional<double>, gpu_rate_count>;  // in bytes a second

// Why a GPU's counters stood still, as a counter's value. Below these it is NVML's own result.
enum class GpuTrouble : std::uint16_t {
  none = 0,
  no_answer = 2000,
  too_soon = 2001,
  dcgm_is_silent = 2002
};

[[nodiscard]] Reason describe(GpuTrouble trouble);
[[nodiscard]] bool means_gpu_is_lost(GpuTrouble trouble);

struct GpuFacts {
  int index = 0;
  GpuTrouble trouble = GpuTrouble::none;  // that keeps all else from being known
  std::string address;                    // as in sysfs
  std::optional<double> memory_peak_bytes_per_second;
  bool has_c2c = false;
  std::optional<double> c2c_limit_bytes_per_second;
  nvml::Result gpm = nvml::Result::not_supported;
  bool has_pcie_samples = false;
  bool has_replays = false;
  PcieState pcie;  // without the speed now
};

struct GpuAnswer {
  GpuTrouble trouble = GpuTrouble::none;
  GpuRates rates;
  Nanoseconds span{};  // that the rates are for
  Nanoseconds took{};
  std::optional<PcieState> pcie;
  std::optional<unsigned> busy_percent;
  std::optional<unsigned> replays;
};

// One GPU's calls to NVML. Any of them may hang, so a Worker makes them.
class GpuProbe {
 public:
  GpuProbe(nvml::Library library, int index, bool may_use_gpm);

  [[nodiscard]] const GpuFacts& facts() const { return facts_; }
  // The link's state, and GPM's rates since the last call that had some.
  [[nodiscard]] GpuAnswer ask(const std::function<Nanoseconds()>& now);
  // The PCIe rates over the next 20 ms each. It may run beside ask().
  [[nodiscard]] GpuAnswer sample_pcie() const;

  static constexpr Nanoseconds pcie_sample_length = std::chrono::milliseconds(20);

 private:
  [[nodiscard]] std::optional<unsigned> number(
      const nvml::Function<nvml::Device, unsigned*>& call) const;
  void describe_c2c();
  [[nodiscard]] nvml::Result start_gpm();
  [[nodiscard]] GpuTrouble add_gpm_rates(GpuAnswer& answer,
                                         const std::function<Nanoseconds()>& now);

  nvml::Library library_;
  nvml::Device device_ = nullptr;
  GpuFacts facts_;
  std::unique_ptr<GpmSampler> gpm_;
};

}  // namespace bytelane
