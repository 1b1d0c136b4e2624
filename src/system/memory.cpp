#include "system/memory.hpp"

#include <sys/mman.h>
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

constexpr std::size_t huge_page_bytes = 2U << 20U;
constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();

std::uint64_t free_bytes(const Machine& machine) {
  const std::string meminfo = machine.read("/proc/meminfo").value_or("");
  for (const char* key : {"MemAvailable", "MemFree"}) {
    const auto fields = words(keyed_value(meminfo, key).value_or(""));
    if (const auto kibibytes = parse_unsigned(fields.empty() ? "" : fields[0])) {
      return *kibibytes * 1024;
    }
  }
  return unlimited;
}

struct CgroupFiles {
  const char* root;
  const char* limit;
  const char* anonymous_key;  // in memory.stat; the page cache would make way
};

std::uint64_t room_in_cgroup(const Machine& machine, const CgroupFiles& files,
                             std::string_view path) {
  const auto directory = fmt::format("{}{}/", files.root, path);
  const auto limit = parse_unsigned(machine.read(directory + files.limit).value_or(""));
  if (!limit) return unlimited;
  const std::string statistics = machine.read(directory + "memory.stat").value_or("");
  for (const auto line : split(statistics, '\n')) {
    const auto fields = words(line);
    if (fields.size() == 2 && fields[0] == files.anonymous_key) {
      return *limit - std::min(*limit, parse_unsigned(fields[1]).value_or(0));
    }
  }
  return *limit;
}

// The least room in this process's memory cgroup and all above it.
std::uint64_t cgroup_room_bytes(const Machine& machine) {
  constexpr CgroupFiles version1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"};
  constexpr CgroupFiles version2{"/sys/fs/cgroup", "memory.max", "anon"};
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

void require_memory(const Machine& machine, std::uint64_t bytes, std::string_view purpose) {
  const auto require = [&](std::uint64_t room, const char* where) {
    if (bytes <= room) return;
    throw bad_input("{} needs {}, but only {} {}", purpose, format_size(bytes), format_size(room),
                    where);
  };
  require(free_bytes(machine), "of memory is free");
  require(cgroup_room_bytes(machine), "is left under this cgroup's memory limit");
  require(std::numeric_limits<std::size_t>::max() / 2, "fits this program's address space");
}

Mapping::Mapping(std::size_t bytes, PageSize pages)
    : mapped_bytes_(bytes + (2 * huge_page_bytes)),
      mapped_(mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                   0)) {
  if (mapped_ == MAP_FAILED) throw system_failure("cannot allocate " + format_size(bytes), errno);
  madvise(mapped_, mapped_bytes_, pages == PageSize::small ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  void* aligned = mapped_;
  std::size_t room = mapped_bytes_;
  data_ = static_cast<std::byte*>(std::align(huge_page_bytes, bytes, aligned, room));
}

Mapping::~Mapping() { munmap(mapped_, mapped_bytes_); }

}  // namespace bytelane
