#include "sources/links/gpus/gpu_reader.hpp"

#include <cmath>
#include <numeric>

namespace bytelane {
namespace {

// The share of cycles in which memory moves data, and PCIe's TX and RX in bytes a second.
constexpr std::array dcgm_path_fields{1005, 1009, 1010};

// Adds rates that were sampled for `seen` out of `span`.
void add_gpu_rates(std::span<RawValue> totals, const GpuRates& rates, Nanoseconds span,
                   Nanoseconds seen) {
  for (std::size_t at = 0; at < rates.size() && seen.count() > 0; ++at) {
    const auto& rate = rates.at(at);
    if (!rate) continue;
    totals[at].count +=
        static_cast<std::uint64_t>(std::min(std::round(*rate * to_seconds(seen)), 0x1p62));
    totals[at].enabled_ns += static_cast<std::uint64_t>(span.count());
    totals[at].running_ns += static_cast<std::uint64_t>(seen.count());
  }
}

std::vector<int> chosen_gpus(const PathRequest& request, unsigned count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  check_gpus_exist(request.gpus, all);
  return request.gpus.empty() ? all : request.gpus;
}

}  // namespace

GpuPathReader::GpuPathReader(Kernel& kernel, const PathRequest& request, Nanoseconds interval)
    : clock_(kernel),
      patience_(std::min<Nanoseconds>(interval / 10, std::chrono::milliseconds(100))) {
  const StartedNvml nvml = start_nvml(request.library);
  const std::vector<int> indices = chosen_gpus(request, nvml.gpus);
  std::vector<std::future<std::shared_ptr<GpuProbe>>> calls;
  calls.reserve(indices.size());
  for (const int index : indices) {
    calls.push_back(channels_.emplace_back().quick.worker.submit(
        [library = nvml.library, index, may_use_gpm = request.allows(GpuFeed::gpm)] {
          return std::make_shared<GpuProbe>(library, index, may_use_gpm);
        }));
  }
  for (const auto& answer : answers_to(std::move(calls))) {
    const std::size_t at = gpus_.size();
    gpus_.push_back({answer ? (*answer)->facts() : GpuFacts{indices[at], GpuTrouble::no_answer}});
    if (gpus_[at].facts.trouble == GpuTrouble::none) channels_[at].probe = answer.value_or(nullptr);
  }
  choose_feeds(request, interval);
}

void GpuPathReader::choose_feeds(const PathRequest& request, Nanoseconds interval) {
  std::vector<int> gaps;
  for (Gpu& gpu : gpus_) {
    if (gpu.facts.gpm == nvml::Result::success) gpu.feed = GpuFeed::gpm;
    if (!gpu.feed && gpu.facts.trouble == GpuTrouble::none) gaps.push_back(gpu.facts.index);
  }
  const bool is_of_use = request.has(PathKind::pcie) || request.has(PathKind::gpu_memory);
  try {
    if (!gaps.empty() && is_of_use && request.allows(GpuFeed::dcgm))
      dcgm_.emplace(dcgm_path_fields, gaps, interval);
  } catch (const Error& error) {
    why_no_dcgm_ = {error.what(), error.fix()};
  }
  for (std::size_t at = 0; at < gpus_.size(); ++at) {
    Gpu& gpu = gpus_[at];
    if (std::ranges::count(gaps, gpu.facts.index) == 0) continue;
    if (dcgm_) {
      gpu.feed = GpuFeed::dcgm;
    } else if (gpu.facts.has_pcie_samples && request.allows(GpuFeed::nvml) &&
               request.has(PathKind::pcie)) {
      gpu.feed = GpuFeed::nvml;
      channels_[at].slow.emplace();
    }
  }
}

bool GpuPathReader::measures_anything() const {
  return std::ranges::any_of(gpus_, [](const Gpu& gpu) { return !gpu.counters.trouble.empty(); });
}

// A call is waited for at one tick at most.
std::optional<GpuAnswer> GpuPathReader::answer_of(Lane& lane, Nanoseconds deadline) const {
  const bool is_awaited = std::exchange(lane.is_awaited, false);
  while (is_awaited && is_pending(lane.call) && clock_.now() < deadline)
    lane.call.wait_for(deadline - clock_.now());
  if (!lane.call.valid() || is_pending(lane.call)) return std::nullopt;
  return lane.call.get();
}

void GpuPathReader::add_dcgm_rates(const Gpu& gpu, Channel& channel, Nanoseconds now) {
  if (!dcgm_) return;
  const DcgmFigures means = dcgm_->take_means(gpu.facts.index);
  GpuRates rates{{std::nullopt, means[1], means[2]}};
  if (means[0])
    rates[0] = means[0].value_or(0) * gpu.facts.memory_peak_bytes_per_second.value_or(0);
  const Nanoseconds span = now - read_at_.value_or(now);
  add_gpu_rates(channel.totals, rates, span, span);
  if (!means[0] || !means[1] || !means[2]) channel.trouble = GpuTrouble::dcgm_is_silent;
}

void GpuPathReader::Channel::take(const GpuAnswer& answer) {
  latest = answer;
  trouble = answer.trouble;
  add_gpu_rates(totals, answer.rates, answer.span, answer.span);
}

void GpuPathReader::collect(const Gpu& gpu, Channel& channel, Nanoseconds now) {
  if (const auto answer = answer_of(channel.quick, now + patience_)) channel.take(*answer);
  const bool is_lost = means_gpu_is_lost(channel.trouble);
  if (gpu.feed == GpuFeed::dcgm && !is_lost) add_dcgm_rates(gpu, channel, now);
  if (!channel.slow) return;
  Lane& slow = *channel.slow;
  const auto answer = answer_of(slow, now + patience_);
  if (is_lost) return;
  if (answer) {
    const Nanoseconds span = now - slow.asked_at;
    add_gpu_rates(channel.totals, answer->rates, span,
                  std::min(span, GpuProbe::pcie_sample_length));
    channel.trouble = answer->trouble;
  } else if (slow.call.valid()) {
    channel.trouble = GpuTrouble::no_answer;
  }
}

void GpuPathReader::read(Snapshot& snapshot) {
  const Nanoseconds now = clock_.now();
  for (Channel& channel : channels_) {
    if (!channel.probe) continue;
    channel.trouble = GpuTrouble::no_answer;
    if (const auto late = answer_of(channel.quick, now)) {
      channel.take(*late);
    } else if (channel.quick.call.valid()) {
      channel.latest = {.took = now - channel.quick.asked_at};
      continue;
    }
    channel.quick.asked_at = now;
    channel.quick.is_awaited = channel.latest.took <= patience_;
    channel.quick.call = channel.quick.worker.submit(
        [probe = channel.probe, clock = clock_.reader()] { return probe->ask(clock); });
  }
  if (dcgm_) dcgm_->poll();
  // Wait first for the GPU that was asked last; the others have then usually answered.
  for (std::size_t at = gpus_.size(); at-- > 0;) {
    if (!channels_[at].probe) continue;
    collect(gpus_[at], channels_[at], now);
    store(gpus_[at].counters, channels_[at], now, snapshot);
  }
  // Only now, since the driver may serve its callers one by one.
  for (Channel& channel : channels_) {
    if (!channel.slow || channel.slow->call.valid()) continue;
    Lane& slow = *channel.slow;
    slow.asked_at = now;
    slow.is_awaited = true;
    slow.call = slow.worker.submit([probe = channel.probe] { return probe->sample_pcie(); });
  }
  read_at_ = now;
}

void GpuPathReader::store(const Counters& counters, const Channel& channel, Nanoseconds now,
                          Snapshot& snapshot) const {
  const auto set = [&](const CounterList& counter, const RawValue& value) {
    if (!counter.empty()) snapshot.values[counter.front()] = value;
  };
  for (std::size_t at = 0; at < gpu_rate_count; ++at)
    set(counters.rates.at(at), channel.totals.at(at));
  set(counters.trouble, {static_cast<std::uint64_t>(channel.trouble)});
  const GpuAnswer& latest = channel.latest;
  const auto now_ns = static_cast<std::uint64_t>(now.count());
  if (auto pcie = latest.pcie) {
    if (are_slots_hidden_) pcie->best = {};
    set(counters.state, {pcie->packed()});
  }
  if (latest.busy_percent) set(counters.busy, {*latest.busy_percent});
  if (latest.replays) set(counters.replays, {*latest.replays, now_ns, now_ns});
}

}  // namespace bytelane
