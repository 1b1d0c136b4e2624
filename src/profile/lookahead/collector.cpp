#include "profile/lookahead/collector.hpp"

#include <algorithm>
#include <cstring>

namespace bytelane::profile {
namespace {

// Takes a struct off the front; none if the bytes are too few.
template <typename Struct>
std::optional<Struct> take(std::span<const std::byte>& bytes) {
  if (bytes.size() < sizeof(Struct)) return std::nullopt;
  Struct value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes = bytes.subspan(sizeof value);
  return value;
}

template <typename Struct>
bool take_all(std::span<const std::byte>& bytes, std::size_t count, std::vector<Struct>& values) {
  while (values.size() < count) {
    const auto value = take<Struct>(bytes);
    if (!value) return false;
    values.push_back(*value);
  }
  return true;
}

bool makes_sense(const BurstSample& sample) {
  const auto is_sound_site = [](const BurstSite& site) {
    return site.executions > 0 && site.access_bytes > 0 && site.access_bytes <= line_bytes;
  };
  const auto is_sound_line = [&](const BurstLine& line) {
    return line.site < sample.sites.size() &&
           (line.writer < sample.sites.size() || line.writer == BurstLine::no_writer);
  };
  return sample.record.periods > 0 && sample.record.periods <= 1000 &&
         std::ranges::all_of(sample.sites, is_sound_site) &&
         std::ranges::all_of(sample.lines, is_sound_line);
}

}  // namespace

void Collector::add(const Record& record) {
  std::span<const std::byte> payload = record.payload;
  if (record.kind == RecordKind::start) {
    if (const auto start = take<StartRecord>(payload)) processes_.start(record.serial, *start);
    return;
  }
  SampledProcess* process = processes_.find(record.serial);
  if (process == nullptr) return;
  if (record.kind == RecordKind::end) {
    processes_.end(*process);
  } else if (record.kind == RecordKind::maps) {
    process->space.map_all({reinterpret_cast<const char*>(payload.data()), payload.size()});
  } else if (record.kind == RecordKind::allocation) {
    if (const auto block = take<AllocationRecord>(payload))
      processes_.allocate(*process, *block, payload);
  } else if (record.kind == RecordKind::release) {
    if (const auto release = take<ReleaseRecord>(payload)) processes_.release(*process, *release);
  } else if (record.kind == RecordKind::sample) {
    add_sample(*process, payload);
  }
}

void Collector::add_sample(SampledProcess& process, std::span<const std::byte> payload) {
  const auto record = take<SampleRecord>(payload);
  if (!record || record->sites > most_burst_sites || record->lines > most_burst_lines) return;
  BurstSample sample{.record = *record};
  if (!take_all(payload, record->sites, sample.sites) ||
      !take_all(payload, record->lines, sample.lines) || !makes_sense(sample)) {
    return;
  }
  followed_seconds_ += record->user_microseconds / 1e6;
  process.note_stack({record->frame.stack_pointer, record->stack_top});
  sample.stack = processes_.stack_of(process, record->frame, payload);
  estimator_.add(processes_, process, sample);
}

Evidence Collector::conclude(double cpu_seconds, double kernel_seconds) {
  // Sampled time and the kernel's accounting differ a little by chance; a large gap is unsampled
  // code.
  constexpr double least_full_coverage = 0.8;
  // On a busy CPU a thread can miss many ticks, and still be sampled all through its run.
  const double sampled_seconds = std::max(estimator_.sampled_seconds(), followed_seconds_);
  double user_seconds = cpu_seconds - kernel_seconds;
  // The kernel's times leave out a child that nobody waited for, but the samples include it.
  if (sampled_seconds * least_full_coverage > user_seconds) user_seconds = sampled_seconds;
  const double covered_seconds =
      sampled_seconds < least_full_coverage * user_seconds ? sampled_seconds : user_seconds;
  const double total_seconds = std::max(user_seconds + kernel_seconds, 1e-9);

  Evidence evidence{.sampler = Sampler::lookahead,
                    .cpu_seconds = user_seconds + kernel_seconds,
                    .kernel_seconds = kernel_seconds,
                    .unsampled_share = (user_seconds - covered_seconds) / total_seconds};
  estimator_.conclude(evidence, covered_seconds / total_seconds);
  evidence.objects = processes_.objects_with_sizes();
  return evidence;
}

}  // namespace bytelane::profile
