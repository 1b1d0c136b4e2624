#include "profile/agent/readable_memory.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/lookahead/ordinary_memory.hpp"

namespace bytelane::profile::agent {
namespace {

constinit std::atomic<std::uint32_t> device_changes = 0;
constinit std::atomic<std::uint32_t> file_changes = 0;

// Sends the memory map to bytelane, and calls `on_line` for each of its lines.
template <typename OnLine>
void read_maps(OnLine on_line) {
  // /proc/self/maps is empty once the main thread has left.
  const long file = raw_call(SYS_open, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::array<char, 2 * page_bytes> buffer;  // NOLINT(*-member-init): only what is read is used
  std::size_t filled = 0;
  while (true) {
    const long count = raw_call(SYS_read, file, buffer.data() + filled, buffer.size() - filled);
    if (count <= 0) break;
    filled += static_cast<std::size_t>(count);
    const char* start = buffer.data();
    const char* const end = start + filled;
    for (const char* line_end = nullptr; (line_end = std::find(start, end, '\n')) != end;) {
      if (const auto line = parse_maps_line({start, line_end})) on_line(*line);
      start = line_end + 1;
    }
    process.send(RecordKind::maps, {std::as_bytes(std::span<const char>(buffer.data(), start))});
    filled = static_cast<std::size_t>(end - start);
    std::memmove(buffer.data(), start, filled);
  }
  raw_call(SYS_close, file);
}

}  // namespace

bool ReadableMemory::prepare() {
  const std::uint64_t now = now_ticks();
  const bool is_old = has_met_unknown_ || file_changes_ != file_changes ||
                      device_changes_ != device_changes ||
                      now - read_at_ticks_ > process.ticks_in(2'000'000);
  if (is_old && now >= affordable_at_ticks_) {
    refresh();
    read_at_ticks_ = now_ticks();
    // Reading takes at most a 200th of the time, but one slow reading must not blind us for long.
    affordable_at_ticks_ =
        now + std::min(200 * (read_at_ticks_ - now), process.ticks_in(100'000 + (500 * count_)));
  }
  return device_changes_ == device_changes;
}

void ReadableMemory::refresh() {
  device_changes_ = device_changes;
  file_changes_ = file_changes;
  has_met_unknown_ = false;
  last_found_ = {};
  count_ = 0;
  read_maps([&](const MapsLine& line) {
    const bool is_readable = is_ordinary_memory(line);
    if (!line.is_readable) return;  // reserved space, which may become memory later
    if (count_ > 0 && ranges_[count_ - 1].end == line.start &&
        ranges_[count_ - 1].is_readable == is_readable) {
      ranges_[count_ - 1].end = line.end;
    } else if (count_ < ranges_.size() && (count_ == 0 || ranges_[count_ - 1].end <= line.start)) {
      ranges_[count_++] = {line.start, line.end, is_readable};
    }
  });
}

std::uint64_t ReadableMemory::bytes_from(std::uint64_t address) {
  if (address < last_found_.start || address >= last_found_.end) {
    const std::span known(ranges_.data(), count_);
    const auto range = std::ranges::upper_bound(known, address, {}, &Range::end);
    if (range == known.end() || address < range->start) {
      has_met_unknown_ = true;
      return 0;
    }
    last_found_ = *range;
  }
  return last_found_.is_readable ? last_found_.end - address : 0;
}

void send_maps() {
  read_maps([](const MapsLine&) {});
}

void note_file_mapped() { ++file_changes; }

void note_device_mapped() { ++device_changes; }

}  // namespace bytelane::profile::agent
