#include "profile/x86/code_cache.hpp"

#include <algorithm>
#include <bit>

#include "profile/x86/bits.hpp"

namespace bytelane::profile::x86 {
namespace {

using CodeBytes = std::array<std::byte, 16>;

// Each mixing step is invertible, so a change within either half of the bytes always shows.
std::uint64_t fingerprint_of(std::uint64_t ip, const CodeBytes& code, unsigned length) {
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(code);
  const auto stir = [](std::uint64_t value) {
    value *= 0xd6e8feb86659fd93U;
    return value ^ (value >> 32U);
  };
  return stir(stir(ip) ^ (halves[0] & low_bits(8 * length))) ^
         (halves[1] & low_bits(8 * (std::max(length, 8U) - 8)));
}

}  // namespace

const MicroOp* CodeCache::check_or_decode(std::uint64_t ip, Memory& memory) {
  CodeBytes code{};
  const std::size_t fetched = memory.fetch(ip, std::span(code).first<most_instruction_bytes>());
  if (fetched == 0) return nullptr;
  std::uint16_t& slot = slot_of(ip);
  if (const MicroOp& old = ops_[slot]; old.length == 0 || old.length > fetched ||
                                       old.fingerprint != fingerprint_of(ip, code, old.length)) {
    slot = oldest_;
    oldest_ = static_cast<std::uint16_t>((oldest_ + 1U) % ops_.size());
    ops_[slot] = decoder_.decode({code.data(), fetched});
    ops_[slot].fingerprint = fingerprint_of(ip, code, ops_[slot].length);
    ++decoded_;
  }
  last_ = slot;
  ops_[slot].tag = ip ^ burst_salt_;
  return &ops_[slot];
}

}  // namespace bytelane::profile::x86
