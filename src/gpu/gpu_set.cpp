#include "gpu/gpu_set.hpp"

#include <algorithm>

#include "gpu/nvidia_smi.hpp"

namespace bytelane {
namespace {

bool needs_a_source(const GpuPlan& gpu) { return !gpu.unavailable && gpu.source.empty(); }

bool allows_dcgm(const GpuRequest& request) {
  return request.source.value_or(LinkSource::dcgm) == LinkSource::dcgm;
}

Reason why_no_traffic(const GpuRequest& request, const Error& dcgm) {
  const std::string fix =
      dcgm.fix().empty() ? "install DCGM, which reads counters that NVML does not" : dcgm.fix();
  if (request.source) return {dcgm.what(), fix};
  return {fmt::format("NVML has no traffic counters for this GPU, and {}", dcgm.what()), fix};
}

// nvidia-smi is a program of its own, so it works where we cannot load NVML.
std::vector<GpuPlan> gpus_from_nvidia_smi() {
  try {
    auto gpus = ask_nvidia_smi({"-s"}).gpus();
    expect_links_from_peers(gpus);
    return gpus;
  } catch (const Error&) {
    return {};  // the summary says that the limit is unknown
  }
}

}  // namespace

Nanoseconds GpuSet::SharedClock::now() {
  const std::scoped_lock lock(mutex);
  return kernel == nullptr ? Nanoseconds{} : kernel->now();
}

GpuSet::GpuSet(Kernel& kernel, const GpuRequest& request) : interval_(request.interval) {
  clock_->kernel = &kernel;
  try {
    machine_.emplace(request.library);
  } catch (const Error& error) {
    plan_.unavailable = {error.what(), error.fix()};
  }
  if (machine_) {
    open_nvml(*machine_, request);
    fill_gaps_from_dcgm(request);
  } else if (allows_dcgm(request)) {
    open_dcgm_alone(request);
  }
  for (GpuPlan& gpu : plan_.gpus) {
    if (!gpu.unavailable) assume_links(gpu, request.links);
  }
}

GpuSet::~GpuSet() {
  const std::scoped_lock lock(clock_->mutex);
  clock_->kernel = nullptr;
}

void GpuSet::open_nvml(NvmlMachine& machine, const GpuRequest& request) {
  std::ranges::transform(machine.devices, std::back_inserter(plan_.gpus), &NvmlDevice::plan);
  select_gpus(plan_.gpus, request.gpus);
  std::vector<std::size_t> probed;
  std::vector<std::future<std::shared_ptr<NvmlReader>>> probes;
  for (const GpuPlan& gpu : plan_.gpus) {
    const auto index = static_cast<std::size_t>(gpu.index);
    const NvmlDevice& device = machine.devices[index];
    readers_.push_back({.worker = &machine.workers[index], .is_lost = device.is_lost});
    if (gpu.links.empty()) continue;
    probed.push_back(readers_.size() - 1);
    probes.push_back(machine.workers[index].submit(
        [device, only = request.source] { return std::make_shared<NvmlReader>(device, only); }));
  }
  auto position = probed.begin();
  for (const auto& answer : answers_to(std::move(probes))) {
    GpuPlan& gpu = plan_.gpus[*position];
    Reader& reader = readers_[*position++];
    reader.nvml = answer.value_or(nullptr);
    if (!reader.nvml) {
      reader.is_lost = true;
      gpu.unavailable = silent_device(gpu.index).plan.unavailable;
    } else if (const auto source = reader.nvml->source()) {
      gpu.source = name_of(*source);
    } else if (request.source && !allows_dcgm(request) && !gpu.unavailable) {
      gpu.unavailable = {fmt::format("{} has no {} counters", gpu.name, name_of(*request.source)),
                         "leave out --source, to try the others"};
    }
  }
}

void GpuSet::fill_gaps_from_dcgm(const GpuRequest& request) {
  std::vector<int> gaps;
  for (const GpuPlan& gpu : plan_.gpus) {
    if (needs_a_source(gpu)) gaps.push_back(gpu.index);
  }
  if (gaps.empty()) return;
  std::optional<Reason> failure;
  try {
    dcgm_.emplace(gaps, request.interval);
  } catch (const Error& error) {
    failure = why_no_traffic(request, error);
  }
  for (GpuPlan& gpu : plan_.gpus) {
    if (!needs_a_source(gpu)) continue;
    gpu.unavailable = failure;
    gpu.totals_only = !failure;
    if (!failure) gpu.source = name_of(LinkSource::dcgm);
  }
}

void GpuSet::open_dcgm_alone(const GpuRequest& request) {
  try {
    dcgm_.emplace(request.gpus, request.interval);
  } catch (const Error& error) {
    if (request.source) plan_.unavailable = why_no_traffic(request, error);
    return;
  }
  plan_.unavailable.reset();
  const std::vector<GpuPlan> described = gpus_from_nvidia_smi();
  for (const int index : dcgm_->gpus()) {
    const auto known = std::ranges::find(described, index, &GpuPlan::index);
    GpuPlan& gpu = plan_.gpus.emplace_back(
        known != described.end() ? *known : GpuPlan{.index = index, .lists_all_links = false});
    gpu.source = name_of(LinkSource::dcgm);
    gpu.totals_only = true;
  }
  select_gpus(plan_.gpus, request.gpus);
  readers_.resize(plan_.gpus.size());
}

bool GpuSet::measures_anything() const {
  return std::ranges::any_of(plan_.gpus, [](const GpuPlan& gpu) { return !gpu.unavailable; });
}

std::vector<GpuSample> GpuSet::sample_nvml() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  // A GPU that is still busy with an earlier call is neither asked again nor waited for.
  std::vector<bool> is_asked(readers_.size());
  for (std::size_t at = 0; at < readers_.size(); ++at) {
    Reader& reader = readers_[at];
    if (!reader.nvml ||
        (reader.call.valid() && reader.call.wait_for(0s) != std::future_status::ready)) {
      continue;
    }
    is_asked[at] = true;
    reader.call = reader.worker->submit([nvml = reader.nvml, clock = clock_] {
      return nvml->sample([&] { return clock->now(); });
    });
  }

  // Slow is not hung: the wait starts afresh with every answer.
  const auto patience = std::clamp<Nanoseconds>(std::max(interval_, 3 * slowest_answer_), 1s, 10s);
  std::vector<GpuSample> samples(readers_.size());
  auto last_answer = start;
  for (std::size_t at = 0; at < readers_.size(); ++at) {
    Reader& reader = readers_[at];
    if (is_asked[at] &&
        reader.call.wait_until(last_answer + patience) == std::future_status::ready) {
      samples[at] = reader.call.get();
      last_answer = Clock::now();
    } else if (reader.nvml || reader.is_lost) {
      samples[at] = {
          .problem = plan_.gpus[at].unavailable.value_or(Reason{"the GPU does not answer"}).cause,
          .lost = true};
    }
  }
  slowest_answer_ = last_answer - start;
  return samples;
}

std::vector<GpuSample> GpuSet::sample() {
  if (dcgm_) dcgm_->poll();
  std::vector<GpuSample> samples = sample_nvml();
  for (std::size_t at = 0; at < samples.size() && dcgm_; ++at) {
    const GpuPlan& gpu = plan_.gpus[at];
    if (!gpu.totals_only || samples[at].lost) continue;
    if (!readers_[at].nvml) samples[at] = sample_from({}, gpu, {});
    dcgm_->add_rates(gpu.index, samples[at]);
  }
  return samples;
}

}  // namespace bytelane
