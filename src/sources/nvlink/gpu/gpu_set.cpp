#include "sources/nvlink/gpu/gpu_set.hpp"

#include <algorithm>

#include "sources/nvlink/gpu/nvidia_smi.hpp"
#include "sources/nvlink/link_expectations.hpp"

namespace bytelane {
namespace {

constexpr std::array dcgm_nvlink_fields{1011, 1012};  // bytes a second, TX and RX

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

// For a GPU with active links to which NVML gives no source. None if DCGM is worth a try.
std::optional<Reason> why_not_from_dcgm(const GpuRequest& request, const GpuPlan& gpu,
                                        const std::string& fault) {
  if (!fault.empty())
    return Reason{"the traffic counters fail: " + fault, "see what nvidia-smi says"};
  if (!request.source || allows_dcgm(request)) return std::nullopt;
  return Reason{fmt::format("{} has no {} counters", gpu.name, name_of(*request.source)),
                "leave out --source, to try the others"};
}

// nvidia-smi is a program of its own, so it works where we cannot load NVML.
SmiParser states_from_nvidia_smi() {
  try {
    return ask_nvidia_smi({"-s"});
  } catch (const Error&) {
    return {};  // the summary says that the states and the limit are unknown
  }
}

}  // namespace

GpuSet::GpuSet(Kernel& kernel, GpuRequest request) : clock_(kernel), request_(std::move(request)) {
  start_nvml();
  open();
}

void GpuSet::start_nvml() {
  try {
    machine_.emplace(request_.library);
    plan_.unavailable.reset();
  } catch (const Error& error) {
    plan_.unavailable = {error.what(), error.fix()};
  }
}

void GpuSet::open() {
  plan_.gpus.clear();
  readers_.clear();
  if (machine_) {
    open_nvml(*machine_);
    fill_gaps_from_dcgm();
  } else if (allows_dcgm(request_)) {
    open_dcgm_alone();
  }
  for (GpuPlan& gpu : plan_.gpus) {
    if (!gpu.unavailable || gpu.lists_all_links) assume_links(gpu, request_.links);
  }
}

void GpuSet::open_nvml(NvmlMachine& machine) {
  std::ranges::transform(machine.devices, std::back_inserter(plan_.gpus), &NvmlDevice::plan);
  select_gpus(plan_.gpus, request_.gpus);
  std::vector<std::size_t> probed;
  std::vector<std::future<std::shared_ptr<NvmlReader>>> probes;
  for (const GpuPlan& gpu : plan_.gpus) {
    const auto index = static_cast<std::size_t>(gpu.index);
    const NvmlDevice& device = machine.devices[index];
    readers_.push_back({.worker = &machine.workers[index], .is_lost = device.is_lost});
    if (!gpu.lists_all_links) continue;
    probed.push_back(readers_.size() - 1);
    probes.push_back(machine.workers[index].submit(
        [device, only = request_.source] { return std::make_shared<NvmlReader>(device, only); }));
  }
  auto position = probed.begin();
  for (const auto& answer : answers_to(std::move(probes))) {
    GpuPlan& gpu = plan_.gpus[*position];
    GpuReader& reader = readers_[*position++];
    reader.nvml = answer.value_or(nullptr);
    if (!reader.nvml) {
      reader.is_lost = true;
      gpu.unavailable = silent_device(gpu.index).plan.unavailable;
    } else if (const auto source = reader.nvml->source()) {
      gpu.source = name_of(*source);
    } else if (!gpu.unavailable) {
      gpu.unavailable = why_not_from_dcgm(request_, gpu, reader.nvml->source_fault());
    }
  }
}

void GpuSet::fill_gaps_from_dcgm() {
  std::vector<int> gaps;
  for (const GpuPlan& gpu : plan_.gpus) {
    if (needs_a_source(gpu)) gaps.push_back(gpu.index);
  }
  std::optional<Reason> failure;
  try {
    if (gaps != std::exchange(dcgm_gpus_, gaps)) dcgm_.reset();
    if (!gaps.empty() && !dcgm_) dcgm_.emplace(dcgm_nvlink_fields, gaps, request_.interval);
  } catch (const Error& error) {
    failure = why_no_traffic(request_, error);
  }
  for (GpuPlan& gpu : plan_.gpus) {
    if (!needs_a_source(gpu)) continue;
    gpu.unavailable = failure;
    gpu.totals_only = !failure;
    if (!failure) gpu.source = name_of(LinkSource::dcgm);
  }
}

void GpuSet::open_dcgm_alone() {
  try {
    dcgm_.emplace(dcgm_nvlink_fields, request_.gpus, request_.interval);
  } catch (const Error& error) {
    if (request_.source) plan_.unavailable = why_no_traffic(request_, error);
    return;
  }
  plan_.unavailable.reset();
  const SmiParser smi = states_from_nvidia_smi();
  if (!smi.failures().empty()) smi_failure_ = "nvidia-smi says " + smi.failures().front().cause;
  plan_.gpus = smi.gpus();
  expect_links(plan_.gpus);
  for (const int index : dcgm_->gpus()) {
    const auto known = std::ranges::lower_bound(plan_.gpus, index, {}, &GpuPlan::index);
    if (known != plan_.gpus.end() && known->index == index) continue;
    plan_.gpus.insert(known, GpuPlan{.index = index, .lists_all_links = false});
  }
  select_gpus(plan_.gpus, request_.gpus);
  for (GpuPlan& gpu : plan_.gpus) {
    gpu.source = name_of(LinkSource::dcgm);
    gpu.totals_only = true;
    readers_.push_back({.lacks_states = !gpu.lists_all_links});
  }
}

bool GpuSet::has_new_links(NvmlMachine& machine, bool may_ask) {
  bool has_new = false;
  for (std::size_t at = 0; at < readers_.size(); ++at) {
    auto& answer = readers_[at].has_gained_links;
    if (answer.valid() && !is_pending(answer) && answer.get()) has_new = true;
    if (!may_ask || answer.valid()) continue;
    const NvmlDevice& device = machine.devices[static_cast<std::size_t>(plan_.gpus[at].index)];
    answer = readers_[at].worker->submit([device] { return has_gained_links(device); });
  }
  return has_new;
}

bool GpuSet::starts_dcgm() {
  if (dcgm_ || dcgm_gpus_.empty()) return false;
  try {
    dcgm_.emplace(dcgm_nvlink_fields, dcgm_gpus_, request_.interval);
  } catch (const Error&) {
    return false;  // the plan already says why
  }
  return true;
}

bool GpuSet::look_again(Plan& plan) {
  using namespace std::chrono_literals;
  // Often while the machine may still be starting, and then seldom.
  const Nanoseconds now = clock_.now();
  const Nanoseconds start = first_look_.value_or(now);
  first_look_ = start;
  const bool is_due = now >= next_look_;
  if (is_due) next_look_ = now + std::clamp<Nanoseconds>((now - start) / 4, 1s, 60s);

  if (machine_) {
    auto& machine = *machine_;
    if (!has_new_links(machine, is_due) && !(is_due && starts_dcgm())) return false;
    machine.examine();
  } else {
    if (!is_due || dcgm_) return false;
    start_nvml();
  }
  open();
  if (!plan_.gpus.empty()) plan.of<NvlinkPlan>() = plan_;
  return !plan_.gpus.empty();
}

bool GpuSet::measures_anything() const {
  const auto tells_anything = [&](const GpuPlan& gpu) {
    return !gpu.unavailable ||
           (request_.checks_health && std::ranges::any_of(gpu.links, &LinkPlan::expected));
  };
  return std::ranges::any_of(plan_.gpus, tells_anything) ||
         (request_.checks_health && std::ranges::any_of(readers_, &GpuReader::is_lost));
}

std::vector<GpuSample> GpuSet::sample_nvml() {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  // A GPU that is still busy with an earlier call is neither asked again nor waited for.
  std::vector<bool> is_asked(readers_.size());
  for (std::size_t at = 0; at < readers_.size(); ++at) {
    GpuReader& reader = readers_[at];
    if (!reader.nvml || is_pending(reader.call)) continue;
    is_asked[at] = true;
    reader.call = reader.worker->submit(
        [nvml = reader.nvml, now = clock_.reader()] { return nvml->sample(now); });
  }

  // Slow is not hung: the wait starts afresh with every answer.
  const auto patience =
      std::clamp<Nanoseconds>(std::max(request_.interval, 3 * slowest_answer_), 1s, 10s);
  std::vector<GpuSample> samples(readers_.size());
  auto last_answer = start;
  // Wait first for the GPU that was asked last; the others have then usually answered.
  for (std::size_t at = readers_.size(); at-- > 0;) {
    GpuReader& reader = readers_[at];
    if (is_asked[at] &&
        reader.call.wait_until(last_answer + patience) == std::future_status::ready) {
      samples[at] = reader.call.get();
      last_answer = Clock::now();
    } else if (reader.nvml || reader.is_lost) {
      const Reason silence{"the GPU does not answer"};
      samples[at] = {
          .problem = (reader.nvml ? silence : plan_.gpus[at].unavailable.value_or(silence)).cause,
          .lost = true};
    }
  }
  slowest_answer_ = last_answer - start;
  return samples;
}

void GpuSet::read(Snapshot& snapshot) {
  if (dcgm_) dcgm_->poll();
  auto& samples = snapshot.of<GpuSamples>() = sample_nvml();
  for (std::size_t at = 0; at < samples.size() && dcgm_; ++at) {
    const GpuPlan& gpu = plan_.gpus[at];
    if (!gpu.totals_only || samples[at].lost) continue;
    if (!readers_[at].nvml) {
      samples[at] = sample_from({}, gpu, {});
      samples[at].unread = readers_[at].lacks_states
                               ? "neither NVML nor nvidia-smi tells which links are active"
                               : smi_failure_;
    }
    const auto rates = dcgm_->take_means(gpu.index);
    auto& known = samples[at].total;
    LinkSample& total = known ? *known : known.emplace();
    if (rates[0] && rates[1]) {
      total.payload_bytes_per_second = {rates[0], rates[1]};
    } else {
      samples[at].problem = dcgm_->why_silent();
    }
  }
}

}  // namespace bytelane
