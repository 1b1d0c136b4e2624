#include "system/memory.hpp"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <memory>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "system/memory_cgroup.hpp"

namespace bytelane {
namespace {

constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();

std::uint64_t free_bytes(const Machine& machine) {
  const std::string meminfo = machine.read("/proc/meminfo").value_or("");
  return meminfo_bytes(meminfo, "MemAvailable")
      .value_or(meminfo_bytes(meminfo, "MemFree").value_or(unlimited));
}

// What the kernel cannot reclaim to make room.
std::uint64_t held_bytes(const Machine& machine, const MemoryCgroup& cgroup) {
  const std::string statistics = cgroup_file(machine, cgroup, "memory.stat");
  std::uint64_t bytes = 0;
  for (const auto key :
       words(cgroup.is_version_1 ? "total_rss total_shmem"
                                 : "anon shmem pagetables kernel_stack slab_unreclaimable"))
    bytes += cgroup_count(statistics, key);
  return bytes;
}

std::uint64_t address_space_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  // Thread stacks and allocator arenas take their part of it.
  return std::min<std::uint64_t>(limit.rlim_cur, std::numeric_limits<std::size_t>::max()) / 2;
}

// The least room in this process's memory cgroup and all above it.
std::uint64_t cgroup_room_bytes(const Machine& machine) {
  const auto own = memory_cgroup_of(machine, "self");
  if (!own) return unlimited;
  std::uint64_t room = unlimited;
  for (const MemoryCgroup& cgroup : with_ancestors(*own)) {
    if (const auto limit = memory_limit_bytes(machine, cgroup))
      room = std::min(room, *limit - std::min(*limit, held_bytes(machine, cgroup)));
  }
  return room;
}

}  // namespace

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::optional<std::uint64_t> meminfo_bytes(std::string_view text, std::string_view key) {
  const auto fields = words(keyed_value(text, key).value_or(""));
  const auto kibibytes = parse_unsigned(fields.empty() ? "" : fields[0]);
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

std::uint64_t usable_memory_bytes(const Machine& machine) {
  return std::min({free_bytes(machine), cgroup_room_bytes(machine), address_space_bytes()});
}

void require_memory(const Machine& machine, std::uint64_t bytes, std::string_view purpose) {
  const auto require = [&](std::uint64_t room, const char* where) {
    if (bytes <= room - (room / 16)) return;  // for page tables, padding and stacks
    throw bad_input("{} needs {} plus some overhead, but only {} {}", purpose, format_size(bytes),
                    format_size(room), where);
  };
  require(free_bytes(machine), "of memory is free");
  require(cgroup_room_bytes(machine), "is left under this cgroup's memory limit");
  require(address_space_bytes(), "fits this program's address space");
}

Mapping::Mapping(std::size_t bytes, PageSize pages)
    : mapped_bytes_(bytes + (2 * huge_page_bytes)),
      mapped_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                   0)) {
  if (mapped_ == MAP_FAILED) throw system_failure("cannot allocate " + format_size(bytes), errno);
  madvise(mapped_, mapped_bytes_, pages == PageSize::small ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  madvise(mapped_, mapped_bytes_, MADV_DONTFORK);
  void* aligned = mapped_;
  std::size_t room = mapped_bytes_;
  data_ = static_cast<std::byte*>(std::align(huge_page_bytes, bytes, aligned, room));
}

Mapping::~Mapping() { munmap(mapped_, mapped_bytes_); }

int Mapping::bind_to_node(int node) const {
  constexpr std::size_t word_bits = std::numeric_limits<unsigned long>::digits;
  const auto bit = static_cast<std::size_t>(node);
  std::vector<unsigned long> mask((bit / word_bits) + 1);
  mask.back() = 1UL << (bit % word_bits);
  // The kernel ignores the last bit that it is told of.
  const long result = syscall(SYS_mbind, mapped_, mapped_bytes_, MPOL_BIND, mask.data(),
                              (mask.size() * word_bits) + 1, 0);
  return result == 0 ? 0 : errno;
}

std::optional<double> Mapping::huge_page_fraction() const {
  // The kernel may have merged this mapping with a like one next to it; they then share a figure.
  const std::string maps = Machine(linux_kernel()).read("/proc/self/smaps").value_or("");
  const auto address = reinterpret_cast<std::uintptr_t>(data_);
  for (const auto line : split(maps, '\n')) {
    const auto ends = split(line.substr(0, line.find(' ')), '-');
    if (ends.size() != 2 || parse_hex(ends[0]) > address || parse_hex(ends[1]) <= address) continue;
    const auto entry =
        std::string_view(maps).substr(static_cast<std::size_t>(line.data() - maps.data()));
    const auto huge = meminfo_bytes(entry, "AnonHugePages");
    const auto resident = meminfo_bytes(entry, "Rss");
    if (huge && resident && *resident > 0) {
      return static_cast<double>(*huge) / static_cast<double>(*resident);
    }
  }
  return std::nullopt;
}

}  // namespace bytelane
