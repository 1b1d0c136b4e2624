#include "profile/timer/sample_rings.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "system/memory.hpp"

namespace bytelane::profile {
namespace {

constexpr std::uint32_t stack_copy_bytes = 4096;
constexpr std::size_t largest_ring_bytes = 512U << 10U;  // what any user may lock, for each CPU
constexpr std::size_t smallest_ring_bytes = 32U << 10U;

perf_event_attr software_event(std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.size = PERF_ATTR_SIZE_VER3;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = config;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

FileDescriptor open_event(perf_event_attr attributes, int thread, int cpu) {
  return FileDescriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace

void SampleRings::Unmapper::operator()(std::byte* pages) const { munmap(pages, bytes); }

SampleRings::SampleRings(Kernel& kernel, const Architecture& architecture)
    : sampled_registers_(architecture.sampled_registers) {
  const Machine machine(kernel);
  access_ = read_access(machine);
  kernel.raise_descriptor_limit();
  const std::vector<int>& cpus = machine.online_cpus();
  // The rest is for the program's libraries and their debug files.
  const std::uint64_t limit = access_.descriptor_limit.value_or(1024);
  const std::uint64_t usable = limit - std::min<std::uint64_t>(limit / 2, 512);
  if (usable < 2 * cpus.size()) {
    throw unavailable(
        {fmt::format("sampling on {} CPUs needs more file descriptors than the limit of {}",
                     cpus.size(), limit),
         fmt::format("raise the limit: sudo prlimit --pid $$ --nofile={}",
                     (2 * cpus.size()) + 1024)});
  }
  most_threads_ = (usable / cpus.size()) - 1;

  // The rings belong to events of our own, so that they outlast any thread.
  for (const int cpu : cpus) {
    FileDescriptor owner = open_event(software_event(PERF_COUNT_SW_DUMMY), 0, cpu);
    if (!owner.is_open()) throw failure(errno);
    rings_.push_back({.cpu = cpu, .owner = std::move(owner)});
  }
  ring_bytes_ = std::max(largest_ring_bytes, page_bytes());
  for (int error = map_rings(); error != 0; error = map_rings()) {
    if (error != EPERM && error != ENOMEM)
      throw system_failure("cannot map a sample buffer", error);
    ring_bytes_ /= 2;
    if (ring_bytes_ < std::max(smallest_ring_bytes, page_bytes())) {
      throw unavailable({"the sample buffers exceed this user's limit on locked memory",
                         "end other profilers, raise `ulimit -l`, or: sudo sysctl "
                         "kernel.perf_event_mlock_kb=2048"});
    }
  }
}

int SampleRings::map_rings() {
  for (Ring& ring : rings_) ring.pages.reset();
  const std::size_t bytes = page_bytes() + ring_bytes_;
  for (Ring& ring : rings_) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.owner.number(), 0);
    if (pages == MAP_FAILED) return errno;
    ring.pages = {static_cast<std::byte*>(pages), Unmapper{bytes}};
  }
  return 0;
}

int SampleRings::follow(int thread, bool from_exec) {
  perf_event_attr attributes = software_event(PERF_COUNT_SW_CPU_CLOCK);
  attributes.sample_period = timer_period.count();
  attributes.sample_type = timer_sample_type;
  attributes.sample_regs_user = sampled_registers_;
  attributes.sample_stack_user = stack_copy_bytes;
  attributes.sample_id_all = 1;
  attributes.inherit = 1;
  attributes.disabled = from_exec;
  attributes.enable_on_exec = from_exec;
  attributes.mmap = attributes.mmap2 = attributes.mmap_data = 1;
  attributes.comm = attributes.comm_exec = attributes.task = 1;
  for (const Ring& ring : rings_) {
    FileDescriptor timer = open_event(attributes, thread, ring.cpu);
    if (!timer.is_open()) return errno;
    if (ioctl(timer.number(), PERF_EVENT_IOC_SET_OUTPUT, ring.owner.number()) != 0) return errno;
    timers_.push_back(std::move(timer));
  }
  return 0;
}

Error SampleRings::failure(int error) const {
  if (const auto reason = explain_denial(access_, Privilege::own_user_space, error)) {
    return unavailable(*reason);
  }
  return system_failure("cannot start the sampling timer", error);
}

Nanoseconds SampleRings::patience() const {
  return timer_period * static_cast<int>(ring_bytes_ / stack_copy_bytes) / 8;
}

void SampleRings::empty(Ring& ring) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(ring.pages.get());
  const std::byte* data = ring.pages.get() + page_bytes();
  const auto head = std::atomic_ref(control->data_head).load(std::memory_order_acquire);
  constexpr std::size_t sample_bytes = stack_copy_bytes + sizeof(RegisterValues) + 64;
  if (head - control->data_tail + sample_bytes > ring_bytes_) has_been_full_ = true;
  for (auto tail = control->data_tail; tail < head;) {
    const std::size_t start = tail % ring_bytes_;
    const std::size_t bytes = std::min<std::size_t>(head - tail, ring_bytes_ - start);
    ring.unhandled.insert(ring.unhandled.end(), data + start, data + start + bytes);
    tail += bytes;
  }
  std::atomic_ref(control->data_tail).store(head, std::memory_order_release);
}

void SampleRings::drain(Nanoseconds until, const std::function<void(const RingRecord&)>& handle) {
  for (Ring& ring : rings_) empty(ring);
  std::vector<RingRecord> due;
  std::vector<std::size_t> due_bytes;
  for (const Ring& ring : rings_) {
    const auto records = parse_ring_records(ring.unhandled, sampled_registers_);
    const auto early = std::ranges::find_if(records, [&](const RingRecord& record) {
      return std::cmp_greater(record.time_nanoseconds, until.count());
    });
    due.insert(due.end(), records.begin(), early);
    due_bytes.push_back(early == records.end() ? ring.unhandled.size() : early->offset_bytes);
  }
  std::ranges::sort(due, {}, [](const RingRecord& record) {
    return std::pair(record.time_nanoseconds, record.offset_bytes);
  });
  for (const RingRecord& record : due) handle(record);
  for (std::size_t index = 0; index < rings_.size(); ++index) {
    auto& bytes = rings_[index].unhandled;
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(due_bytes[index]));
  }
}

}  // namespace bytelane::profile
