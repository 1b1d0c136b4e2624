#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>

#include "profile/lookahead/records.hpp"

namespace bytelane::profile {

inline constexpr const char* ring_variable = "BYTELANE_WHERE_RING";  // the path of a Ring's file
inline constexpr const char* ring_file_name = "bytelane-where";

// Shared memory that every thread of every sampled process writes records into, without a lock. It
// starts as zeros. A record is complete once its "seal" is written: a first word that is derived
// from the record's position.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the reader and writers keep apart
struct Ring {
  static constexpr std::size_t capacity_bytes = 8U << 20U;
  static constexpr std::size_t most_record_bytes = 32U << 10U;

  struct Header {
    std::uint64_t seal;
    std::uint32_t payload_bytes;
    RecordKind kind;
    std::uint64_t serial;  // of the process; each exec and fork takes a new one
  };

  [[nodiscard]] static constexpr std::uint64_t seal_at(std::uint64_t position) {
    return position ^ 0x6279'7465'6c61'6e65;
  }
  [[nodiscard]] static constexpr std::size_t record_bytes(std::size_t payload_bytes) {
    return (sizeof(Header) + payload_bytes + 7) / 8 * 8;
  }
  [[nodiscard]] std::uint64_t& word_at(std::uint64_t position) {
    return words[position % capacity_bytes / 8];
  }

  // False, and counted, if there is no room. Safe in a signal handler.
  bool write(RecordKind kind, std::uint32_t serial,
             std::initializer_list<std::span<const std::byte>> parts) {
    std::size_t payload_bytes = 0;
    for (const auto part : parts) payload_bytes += part.size();
    const std::size_t bytes = record_bytes(payload_bytes);
    std::uint64_t position = reserved.load(std::memory_order_relaxed);
    do {
      if (bytes > most_record_bytes || position + bytes > oldest_at(position) + capacity_bytes) {
        lost_records.fetch_add(1, std::memory_order_relaxed);
        return false;
      }
    } while (!reserved.compare_exchange_weak(position, position + bytes));

    const Header header{0, static_cast<std::uint32_t>(payload_bytes), kind, serial};
    // Read first: a read fault maps the neighbouring pages too, and a write fault does not.
    for (const std::uint64_t at : {position, position + bytes - 1}) {
      static_cast<void>(*static_cast<volatile std::uint64_t*>(&word_at(at)));
    }
    auto* target = reinterpret_cast<std::byte*>(&word_at(position));
    std::memcpy(target + sizeof header.seal, &header.payload_bytes,
                sizeof header - sizeof header.seal);
    target += sizeof header;
    for (const auto part : parts) {
      if (!part.empty()) std::memcpy(target, part.data(), part.size());
      target += part.size();
    }
    std::atomic_ref(word_at(position)).store(seal_at(position), std::memory_order_release);
    return true;
  }

  [[nodiscard]] bool is_half_full() const {
    const std::uint64_t position = reserved.load(std::memory_order_relaxed);
    return position > oldest_at(position) + (capacity_bytes / 2);
  }

  // The position of the oldest unread record. The reader sets `skipped_to` before it skips to the
  // start of the ring.
  [[nodiscard]] std::uint64_t oldest_at(std::uint64_t position) const {
    const std::uint64_t lap = skipped_to.load();
    const std::uint64_t oldest = consumed.load();
    return lap > oldest && position >= lap ? lap : oldest;
  }

  std::uint64_t ticks_per_microsecond;
  std::atomic<bool> is_closed;  // nobody reads any more
  std::atomic<std::uint32_t> last_serial;
  std::atomic<std::uint32_t> sandboxed_processes;  // which stopped sampling
  std::atomic<std::uint64_t> lost_records;
  alignas(64) std::atomic<std::uint64_t> consumed;
  std::atomic<std::uint64_t> skipped_to;
  alignas(64) std::atomic<std::uint64_t> reserved;
  std::atomic<std::uint64_t> own_ticks;
  // A record that starts near the end runs on into the spare part.
  alignas(64) std::array<std::uint64_t, (capacity_bytes + most_record_bytes) / 8> words;
};

template <typename Record>
[[nodiscard]] std::span<const std::byte> bytes_of(const Record& record) {
  return std::as_bytes(std::span(&record, 1));
}

}  // namespace bytelane::profile
