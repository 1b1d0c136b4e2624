#include "gpu/nvml_reader.hpp"

#include <algorithm>

namespace bytelane {
namespace {

namespace field = nvml::field;

constexpr std::array<std::pair<unsigned, LinkError>, 10> error_fields{
    {{field::replay_errors, LinkError::replay},
     {field::recovery_errors, LinkError::recovery},
     {field::crc_errors, LinkError::crc},
     {field::recoveries, LinkError::recovery},
     {field::malformed_packets, LinkError::other},
     {field::buffer_overruns, LinkError::other},
     {field::rx_errors, LinkError::other},
     {field::link_integrity_errors, LinkError::other},
     {field::tx_discards, LinkError::other},
     {field::effective_errors, LinkError::other}}};

// Several counters can make one kind. With one missing, their sum would seem to fall and rise.
class ErrorSums {
 public:
  void add(LinkError error, const std::optional<std::uint64_t>& count) {
    const auto kind = static_cast<std::size_t>(error);
    is_broken_.at(kind) = is_broken_.at(kind) || !count;
    const std::uint64_t sum = sums_.at(kind).value_or(0) + count.value_or(0);
    sums_.at(kind) = is_broken_.at(kind) ? std::nullopt : std::optional(sum);
  }
  [[nodiscard]] const auto& sums() const { return sums_; }

 private:
  ByLinkError<std::optional<std::uint64_t>> sums_;
  ByLinkError<bool> is_broken_{};
};

// Places an entry in time. Its own stamp is more exact, but from a clock that can be stepped.
struct CallSpan {
  Nanoseconds start;
  Nanoseconds wall_clock_start;
  Nanoseconds length;

  [[nodiscard]] Nanoseconds time_of(const nvml::FieldValue& entry) const {
    const double offset_ns = (static_cast<double>(entry.wall_clock_microseconds) * 1e3) -
                             static_cast<double>(wall_clock_start.count());
    const bool is_within = offset_ns >= 0 && offset_ns <= static_cast<double>(length.count());
    return start + (is_within ? Nanoseconds(static_cast<std::int64_t>(offset_ns)) : length / 2);
  }
};

void store(const nvml::FieldValue& entry, const CallSpan& call, LinkSample& link,
           ErrorSums& errors) {
  const auto value = entry.number();
  auto from_kibibytes = value;
  if (from_kibibytes) *from_kibibytes *= 1024;
  switch (entry.id) {
    case field::payload_tx_kibibytes:
    case field::tx_bytes:
      link.payload_bytes.tx = entry.id == field::tx_bytes ? value : from_kibibytes;
      link.time = call.time_of(entry);
      return;
    case field::payload_rx_kibibytes:
    case field::rx_bytes:
      link.payload_bytes.rx = entry.id == field::rx_bytes ? value : from_kibibytes;
      return;
    case field::raw_tx_kibibytes:
      link.wire_bytes.tx = from_kibibytes;
      return;
    case field::raw_rx_kibibytes:
      link.wire_bytes.rx = from_kibibytes;
      return;
    case field::state:
      link.inactive = value == 0U;
      return;
    default:
      for (const auto& [id, kind] : error_fields) {
        if (id == entry.id) errors.add(kind, value);
      }
  }
}

}  // namespace

NvmlReader::NvmlReader(NvmlDevice device, std::optional<LinkSource> only)
    : device_(std::move(device)) {
  for (const LinkSource source : {LinkSource::nvml, LinkSource::nvml_bytes, LinkSource::gpm}) {
    if (!source_ && only.value_or(source) == source && try_source(source)) source_ = source;
  }
  has_state_field_ = adopt(field::state);
  for (const auto& entry : error_fields) {
    if (adopt(entry.first)) has_error_fields_ = true;
  }
}

bool NvmlReader::adopt(unsigned field) {
  std::vector<nvml::FieldValue> entries;
  entries.reserve(device_.plan.links.size());
  for (const LinkPlan& link : device_.plan.links) {
    entries.push_back({.id = field, .link = static_cast<unsigned>(link.index)});
  }
  if (device_.read(entries) != nvml::Result::success ||
      std::ranges::none_of(entries, [](const auto& entry) { return entry.number().has_value(); })) {
    return false;
  }
  entries_.insert(entries_.end(), entries.begin(), entries.end());
  return true;
}

bool NvmlReader::try_source(LinkSource source) {
  if (source == LinkSource::gpm) {
    if (!gpm_.emplace(device_).works()) gpm_.reset();
    return gpm_.has_value();
  }
  const bool in_bytes = source == LinkSource::nvml_bytes;
  if (!adopt(in_bytes ? field::tx_bytes : field::payload_tx_kibibytes) ||
      !adopt(in_bytes ? field::rx_bytes : field::payload_rx_kibibytes)) {
    entries_.clear();
    return false;
  }
  if (!in_bytes && adopt(field::raw_tx_kibibytes)) adopt(field::raw_rx_kibibytes);
  return true;
}

nvml::Result NvmlReader::add_by_old_calls(LinkSample& sample, int link) const {
  static constexpr std::array kinds{LinkError::replay, LinkError::recovery, LinkError::crc,
                                    LinkError::crc};
  const nvml::Functions& call = *device_.library;
  const auto number = static_cast<unsigned>(link);
  if (!has_state_field_) {
    unsigned state = 0;
    const nvml::Result result = call.link_state(device_.handle, number, &state);
    if (means_gpu_is_lost(result)) return result;
    sample.inactive = result == nvml::Result::success && state == 0;
  }
  if (!has_error_fields_ && !sample.inactive) {
    ErrorSums errors;
    for (unsigned counter = 0; counter < kinds.size(); ++counter) {
      std::uint64_t count = 0;
      const nvml::Result result = call.link_errors(device_.handle, number, counter, &count);
      if (result == nvml::Result::not_supported) continue;
      errors.add(kinds.at(counter),
                 result == nvml::Result::success ? std::optional(count) : std::nullopt);
    }
    sample.errors = errors.sums();
  }
  return nvml::Result::success;
}

GpuSample NvmlReader::sample(const std::function<Nanoseconds()>& now) {
  const auto failure = [](nvml::Result result) {
    return GpuSample{.problem = nvml::describe(result), .lost = means_gpu_is_lost(result)};
  };
  CallSpan call{now(), std::chrono::system_clock::now().time_since_epoch()};
  const nvml::Result result = device_.read(entries_);
  call.length = now() - call.start;
  if (result != nvml::Result::success) return failure(result);

  GpuSample sample;
  const std::size_t links = device_.plan.links.size();
  sample.links.resize(links, {.time = call.start + (call.length / 2)});
  for (std::size_t link = 0; link < links; ++link) {
    ErrorSums errors;
    for (std::size_t at = link; at < entries_.size(); at += links) {
      if (means_gpu_is_lost(entries_[at].result)) return failure(entries_[at].result);
      store(entries_[at], call, sample.links[link], errors);
    }
    sample.links[link].errors = errors.sums();
    const nvml::Result old = add_by_old_calls(sample.links[link], device_.plan.links[link].index);
    if (old != nvml::Result::success) return failure(old);
  }
  if (gpm_) gpm_->add_rates(sample, now());
  return sample;
}

}  // namespace bytelane
