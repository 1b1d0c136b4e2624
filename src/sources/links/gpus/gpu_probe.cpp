#include "sources/links/gpus/gpu_probe.hpp"

#include <cmath>

namespace bytelane {
namespace {

// In the order of GpuRate. The first is a percentage of the peak, and the others are in MiB/s.
constexpr std::array<unsigned, gpu_rate_count> gpm_path_metrics{10, 20, 21, 102, 103, 100, 101};
constexpr auto first_c2c_rate = static_cast<unsigned>(GpuRate::c2c_tx);

// NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it holds these too
GpuTrouble trouble_from(nvml::Result result) { return static_cast<GpuTrouble>(result); }

// For a call that not every GPU answers, whose `unknown` need not mean that the GPU is lost.
GpuTrouble trouble_with_rates(nvml::Result result) {
  return trouble_from(result == nvml::Result::unknown ? nvml::Result::no_data : result);
}

}  // namespace

Reason describe(GpuTrouble trouble) {
  if (trouble == GpuTrouble::none || trouble == GpuTrouble::too_soon)
    return {"the GPU's counters need two samples, more than 100 ms apart"};
  if (trouble == GpuTrouble::no_answer) return {"the driver has not answered in time"};
  if (trouble == GpuTrouble::dcgm_is_silent)
    return {"dcgmi dmon gives no value", "see what 'dcgmi dmon -e 1005,1009,1010' says"};
  const auto result = static_cast<nvml::Result>(trouble);
  if (result == nvml::Result::no_data) return {"the driver gives no value"};
  return {nvml::Functions{}.describe(result), means_gpu_is_lost(result) ? lost_gpu_advice : ""};
}

bool means_gpu_is_lost(GpuTrouble trouble) {
  return means_gpu_is_lost(static_cast<nvml::Result>(trouble));
}

GpuProbe::GpuProbe(nvml::Library library, int index, bool may_use_gpm)
    : library_(std::move(library)), facts_{.index = index} {
  using nvml::Result;
  const nvml::Functions& call = *library_;
  nvml::PciInfo pci;
  Result result = call.device(static_cast<unsigned>(index), &device_);
  if (result == Result::success) result = call.pci(device_, &pci);
  facts_.trouble = trouble_from(result);
  if (result != Result::success) return;
  facts_.address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);

  // The clock of the moment is far lower while the GPU is idle. Data moves on both of its edges.
  unsigned megahertz = 0;
  const unsigned bits = number(call.memory_bus_bits).value_or(0);
  if (call.top_clock_megahertz(device_, nvml::memory_clock, &megahertz) == Result::success &&
      megahertz > 0 && bits > 0) {
    facts_.memory_peak_bytes_per_second = megahertz * 1e6 * 2 * bits / 8;
  }
  PcieState& pcie = facts_.pcie;
  pcie.best = {number(call.best_pcie_generation).value_or(0),
               number(call.best_pcie_lanes).value_or(0)};
  pcie.own = {number(call.own_pcie_generation).value_or(pcie.best.generation), pcie.best.lanes};
  facts_.has_replays = number(call.pcie_replays).has_value();
  describe_c2c();
  if (may_use_gpm) facts_.gpm = start_gpm();
  if (facts_.gpm != Result::success) {
    unsigned rate = 0;
    facts_.has_pcie_samples = call.pcie_kilobytes_per_second(device_, 0, &rate) == Result::success;
  }
}

std::optional<unsigned> GpuProbe::number(
    const nvml::Function<nvml::Device, unsigned*>& call) const {
  unsigned value = 0;
  return call(device_, &value) == nvml::Result::success ? std::optional(value) : std::nullopt;
}

void GpuProbe::describe_c2c() {
  std::array<nvml::FieldValue, 2> fields{
      {{.id = nvml::field::c2c_links}, {.id = nvml::field::c2c_link_speed}}};
  if (library_->fields(device_, fields.size(), fields.data()) != nvml::Result::success) return;
  const auto links = static_cast<double>(fields[0].number().value_or(0));
  const auto megabytes_per_second = static_cast<double>(fields[1].number().value_or(0));
  facts_.has_c2c = links > 0;
  if (links * megabytes_per_second > 0)
    facts_.c2c_limit_bytes_per_second = links * megabytes_per_second * 1e6;
}

nvml::Result GpuProbe::start_gpm() {
  const auto ids =
      std::span(gpm_path_metrics).first(facts_.has_c2c ? gpu_rate_count : first_c2c_rate);
  gpm_ = std::make_unique<GpmSampler>(library_, device_, ids);
  return gpm_->start();
}

GpuTrouble GpuProbe::add_gpm_rates(GpuAnswer& answer, const std::function<Nanoseconds()>& now) {
  using nvml::Result;
  if (!gpm_->is_due(now())) return GpuTrouble::too_soon;
  Result result = gpm_->sample(now);
  if (result != Result::success) return trouble_with_rates(result);
  const auto span = gpm_->span();
  if (!span) return GpuTrouble::too_soon;

  answer.span = *span;
  for (unsigned at = 0; at < gpm_->metrics().size(); ++at) {
    const nvml::GpmMetric& metric = gpm_->metrics()[at];
    const bool is_memory = at == static_cast<unsigned>(GpuRate::memory);
    const double unit = is_memory ? facts_.memory_peak_bytes_per_second.value_or(0) / 100 : 0x1p20;
    if (metric.result == Result::success && metric.value >= 0 && metric.value * unit < 1e15) {
      answer.rates.at(at) = metric.value * unit;
    } else {
      result = means_absent(metric.result) ? metric.result : Result::no_data;
    }
  }
  return trouble_from(result);
}

GpuAnswer GpuProbe::ask(const std::function<Nanoseconds()>& now) {
  const Nanoseconds start = now();
  GpuAnswer answer;
  if (facts_.gpm == nvml::Result::success) answer.trouble = add_gpm_rates(answer, now);
  PcieState pcie = facts_.pcie;
  const nvml::Result result = library_->pcie_generation(device_, &pcie.now.generation);
  if (means_gpu_is_lost(result)) return {.trouble = trouble_from(result)};
  pcie.now.lanes = number(library_->pcie_lanes).value_or(0);
  if (result == nvml::Result::success) answer.pcie = pcie;
  if (nvml::Utilization busy; library_->utilization(device_, &busy) == nvml::Result::success)
    answer.busy_percent = busy.gpu;
  if (facts_.has_replays) answer.replays = number(library_->pcie_replays);
  answer.took = now() - start;
  return answer;
}

GpuAnswer GpuProbe::sample_pcie() const {
  GpuAnswer answer;
  for (const unsigned direction : {0U, 1U}) {
    unsigned kilobytes = 0;
    const nvml::Result result = library_->pcie_kilobytes_per_second(device_, direction, &kilobytes);
    if (result != nvml::Result::success) return {.trouble = trouble_with_rates(result)};
    answer.rates.at(static_cast<unsigned>(GpuRate::pcie_tx) + direction) = kilobytes * 1024.0;
  }
  return answer;
}

}  // namespace bytelane
