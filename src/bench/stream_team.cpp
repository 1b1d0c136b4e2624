#include "bench/stream_team.hpp"

#include <atomic>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

// Threads must share no page, or first touch would misplace it; nor a line that one prefetches.
std::size_t pitch_for(std::size_t bytes) {
  const std::size_t alignment = bytes < 4 * huge_page_bytes ? page_bytes() : huge_page_bytes;
  return (bytes + most_prefetch_bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

StreamTeam::StreamTeam(std::vector<int> cpus, std::uint64_t bytes)
    : cpus_(std::move(cpus)),
      size_bytes_(bytes),
      bytes_per_thread_(static_cast<std::size_t>(bytes / cpus_.size())),
      pitch_bytes_(pitch_for(bytes_per_thread_)),
      memory_(pitch_bytes_ * cpus_.size(), PageSize::huge_if_granted) {
  if (bytes_per_thread_ < StreamArrays::least_bytes) {
    throw bad_input("--size must be at least {} for each thread",
                    format_size(StreamArrays::least_bytes));
  }
}

void StreamTeam::prepare(StreamKernel kernel, const StopCheck& should_stop) {
  arrays_.clear();
  for (std::size_t thread = 0; thread < cpus_.size(); ++thread) {
    arrays_.emplace_back(kernel, memory_.data() + (thread * pitch_bytes_), bytes_per_thread_);
  }
  run_on_cpus(cpus_, [&](std::size_t thread) { arrays_[thread].initialise(should_stop); });
}

Timing StreamTeam::sweep(const Variant& variant, std::size_t repeats) {
  return run_on_cpus(cpus_, [&](std::size_t thread) {
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) arrays_[thread].sweep(variant);
  });
}

void StreamTeam::poison_targets() {
  run_on_cpus(cpus_, [&](std::size_t thread) { arrays_[thread].poison_target(); });
}

void StreamTeam::verify() const {
  std::atomic<bool> right = true;
  run_on_cpus(cpus_, [&](std::size_t thread) {
    if (!arrays_[thread].holds_right_result()) right = false;
  });
  if (!right) {
    throw Error(ErrorKind::failed,
                "a bandwidth kernel gave a wrong result, so its speed means nothing",
                "this is a fault of bytelane or of the memory; run a memory test");
  }
}

}  // namespace bytelane
