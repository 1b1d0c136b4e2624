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

namespace bytelane {
namespace {

constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();

std::uint64_t free_bytes(const Machine& machine) {
  const std::string meminfo = machine.read("/proc/meminfo").value_or("");
  return meminfo_bytes(meminfo, "MemAvailable")
      .value_or(meminfo_bytes(meminfo, "MemFree").value_or(unlimited));
}

struct CgroupFiles {
  const char* root;
  const char* limits;
  const char* held_keys;  // in memory.stat: memory that cannot be reclaimed
};

std::uint64_t room_in_cgroup(const Machine& machine, const CgroupFiles& files,
                             std::string_view path) {
  const auto read = [&](std::string_view name) {
    return machine.read(fmt::format("{}{}/{}", files.root, path, name)).value_or("");
  };
  std::uint64_t room = unlimited;
  for (const auto limit : words(files.limits)) {
    room = std::min(room, parse_unsigned(read(limit)).value_or(unlimited));
  }
  if (room == unlimited) return room;
  const std::string statistics = read("memory.stat");
  for (const auto line : split(statistics, '\n')) {
    const auto fields = words(line);
    if (fields.size() == 2 && std::ranges::count(words(files.held_keys), fields[0]) > 0) {
      room -= std::min(room, parse_unsigned(fields[1]).value_or(0));
    }
  }
  return room;
}

std::uint64_t address_space_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  // Thread stacks and allocator arenas take their part of it.
  return std::min<std::uint64_t>(limit.rlim_cur, std::numeric_limits<std::size_t>::max()) / 2;
}

// The least room in this process's memory cgroup and all above it.
std::uint64_t cgroup_room_bytes(const Machine& machine) {
  constexpr CgroupFiles version1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                 "total_rss total_shmem"};
  constexpr CgroupFiles version2{"/sys/fs/cgroup", "memory.max memory.high",
                                 "anon shmem pagetables kernel_stack slab_unreclaimable"};
  const std::string memberships = machine.read("/proc/self/cgroup").value_or("");
  std::uint64_t room = unlimited;
  for (const auto line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 || !(fields[1].empty() || contains(fields[1], "memory"))) continue;
    auto path = line.substr(fields[0].size() + fields[1].size() + 2);
    for (;; path = path.substr(0, path.rfind('/'))) {
      room = std::min(room, room_in_cgroup(machine, fields[1].empty() ? version2 : version1, path));
      if (!contains(path, "/")) break;
    }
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
