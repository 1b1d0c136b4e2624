#include "system/gpm_sampler.hpp"

#include <utility>

namespace bytelane {

GpmSampler::GpmSampler(nvml::Library library, nvml::Device device,
                       std::span<const unsigned> metric_ids)
    : library_(std::move(library)), device_(device) {
  for (const unsigned id : metric_ids) request_->metrics.at(request_->count++).id = id;
}

GpmSampler::~GpmSampler() {
  for (nvml::GpmSample sample : {request_->first, request_->second}) {
    if (sample != nullptr) library_->gpm_free(sample);
  }
}

nvml::Result GpmSampler::start() {
  using nvml::Result;
  nvml::GpmSupport support;
  Result result = library_->gpm_support(device_, &support);
  if (result == Result::success && support.supported == 0) return Result::not_supported;
  if (result == Result::success) result = library_->gpm_allocate(&request_->first);
  if (result == Result::success) result = library_->gpm_allocate(&request_->second);
  return result == Result::success ? library_->gpm_sample(device_, request_->second) : result;
}

bool GpmSampler::is_due(Nanoseconds now) const {
  return !sampled_at_ || now - *sampled_at_ >= nvml::least_gpm_period;
}

nvml::Result GpmSampler::sample(const std::function<Nanoseconds()>& now) {
  span_.reset();
  const auto before = std::exchange(sampled_at_, std::nullopt);
  std::swap(request_->first, request_->second);
  nvml::Result result = library_->gpm_sample(device_, request_->second);
  if (result != nvml::Result::success) return result;
  const Nanoseconds time = now();
  sampled_at_ = time;
  if (!before) return result;
  result = library_->gpm_metrics(request_.get());
  if (result == nvml::Result::success) span_ = time - *before;
  return result;
}

std::span<const nvml::GpmMetric> GpmSampler::metrics() const {
  return std::span(request_->metrics).first(request_->count);
}

}  // namespace bytelane
