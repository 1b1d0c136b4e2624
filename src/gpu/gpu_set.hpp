#pragma once

#include <memory>
#include <mutex>

#include "analysis/link_sample.hpp"
#include "gpu/dcgm_feed.hpp"
#include "gpu/nvml_machine.hpp"
#include "gpu/nvml_reader.hpp"
#include "system/kernel.hpp"

namespace bytelane {

struct GpuRequest {
  std::string library = nvml::usual_library;
  std::vector<int> gpus;             // none = all
  std::optional<LinkSource> source;  // none = the best that each GPU has
  LinkAssumptions links;
  Nanoseconds interval = std::chrono::seconds(1);
};

// The GPUs' links, open. Each GPU is read on its own thread, so one that hangs costs only its rows.
class GpuSet {
 public:
  // Throws Error only on a bad request; what cannot be measured is in the plan.
  GpuSet(Kernel& kernel, const GpuRequest& request);
  GpuSet(const GpuSet&) = delete;
  GpuSet& operator=(const GpuSet&) = delete;
  ~GpuSet();

  [[nodiscard]] const NvlinkPlan& plan() const { return plan_; }
  [[nodiscard]] bool measures_anything() const;
  // One for each GPU of the plan.
  [[nodiscard]] std::vector<GpuSample> sample();

 private:
  // A call that was given up may wake when the kernel object is gone.
  struct SharedClock {
    std::mutex mutex;
    Kernel* kernel = nullptr;
    Nanoseconds now();
  };
  struct Reader {
    Worker* worker = nullptr;
    std::shared_ptr<NvmlReader> nvml;
    std::future<GpuSample> call;
    bool is_lost = false;
  };

  void open_nvml(NvmlMachine& machine, const GpuRequest& request);
  void fill_gaps_from_dcgm(const GpuRequest& request);
  void open_dcgm_alone(const GpuRequest& request);
  [[nodiscard]] std::vector<GpuSample> sample_nvml();

  std::shared_ptr<SharedClock> clock_ = std::make_shared<SharedClock>();
  Nanoseconds interval_;
  Nanoseconds slowest_answer_{};  // of the last sample
  NvlinkPlan plan_;
  std::vector<Reader> readers_;  // as in the plan
  std::optional<NvmlMachine> machine_;
  std::optional<DcgmFeed> dcgm_;
};

}  // namespace bytelane
