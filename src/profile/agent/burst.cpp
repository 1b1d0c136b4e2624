#include "profile/agent/burst.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "profile/agent/process.hpp"
#include "profile/agent/raw_calls.hpp"
#include "profile/evidence/terms.hpp"

namespace bytelane::profile::agent {
namespace {

// A burst that has not yet been round its loop three times goes on for longer.
constexpr std::uint32_t telling_rounds = 3;
constexpr std::uint32_t usual_steps = 800;
constexpr std::uint32_t most_steps = 3000;
constexpr std::uint64_t usual_microseconds = 30;
constexpr std::uint64_t most_microseconds = 150;
constexpr std::uint32_t least_chased_misses = 6;  // in a loop too long to come round
constexpr std::uint32_t steps_blamed = 4;         // before the interrupted instruction
// The innermost frames are always in the cache.
constexpr std::uint64_t local_bytes_below = 2048;
constexpr std::uint64_t local_bytes_above = 4096;

std::uint64_t ticks_to_load(std::uint64_t address) {
  _mm_lfence();
  const std::uint64_t start = now_ticks();
  _mm_lfence();
  static_cast<void>(*reinterpret_cast<const volatile char*>(address));
  _mm_lfence();
  return now_ticks() - start;
}

bool is_resident(std::uint64_t address) {
  unsigned char state = 0;
  return raw_call(SYS_mincore, address & ~(page_bytes - 1), 1, &state) == 0 && (state & 1U) != 0;
}

std::size_t slot_for(std::uint64_t key) { return (key * 0x9e37'79b9'7f4a'7c15) >> 56U; }

std::uint64_t distance(std::uint64_t a, std::uint64_t b) { return a > b ? a - b : b - a; }

}  // namespace

void Burst::run() {
  if (!readable_->prepare()) return;
  static_cast<void>(ticks_to_load(stack_pointer()));
  for (std::uint32_t load = 0; load < reference_loads; ++load) {
    record_.reference_ticks += static_cast<std::uint32_t>(ticks_to_load(stack_pointer()));
  }
  interpret();
  find_runs();
  probe_streams();
}

void Burst::interpret() {
  const std::uint64_t start = now_ticks();
  const auto is_done = [&] {
    const bool has_told = rounds_ >= telling_rounds;
    return record_.steps >= (has_told ? usual_steps : most_steps) ||
           now_ticks() - start >
               process.ticks_in(has_told ? usual_microseconds : most_microseconds);
  };
  interpreter_->start(*registers_, *this);
  while (record_.steps % 32 != 31 || !is_done()) {
    const x86::InstructionFacts* instruction = interpreter_->step();
    if (instruction == nullptr) break;
    dataflow_.finish(*instruction);
    ++record_.steps;
    if (instruction->is_conditional_branch) {
      if (const auto difference = interpreter_->flags_result()) {
        bounds_.add_branch(instruction->ip, *difference, record_.steps);
      }
    }
    if (interpreter_->ip() == registers_->ip && rounds_++ == 0) note_coming_round();
  }
  const x86::Stop stop = interpreter_->stop();
  record_.ended_by_unknown =
      stop == x86::Stop::unknown_instruction || stop == x86::Stop::unknown_value ? 1 : 0;
  record_.skipped_steps = interpreter_->skipped_instructions();
}

void Burst::note_coming_round() {
  record_.came_round = 1;
  for (std::size_t at = 0; at < record_.sites; ++at) {
    const std::uint32_t steps = record_.steps - walks_[at].last_step;
    if (steps <= steps_blamed && sites_[at].ip != registers_->ip) {
      sites_[at].steps_before_sample = static_cast<std::uint8_t>(steps);
    }
  }
}

void Burst::note_ideal_cycles() {
  constexpr std::uint32_t instructions_per_cycle = 4;
  record_.ideal_cycles =
      std::max(dataflow_.longest_chain_cycles(), record_.steps / instructions_per_cycle);
}

SampleRecord Burst::finish() {
  if (!is_full_) note_ideal_cycles();
  // In a pointer chase, a load's address comes from its own earlier result, and the loads of a
  // node's other fields depend on it. A cursor kept in memory looks the same, but does not jump
  // from line to line.
  SiteSet links = 0;
  for (std::size_t at = 0; at < record_.sites; ++at) {
    // The chain's first loads are part of it too.
    if (walks_[at].misses_behind >= least_chased_misses && sites_[at].executions <= 2) {
      links |= walks_[at].address_origins;
    } else if (walks_[at].leaps * 2 >= sites_[at].executions) {
      links |= walks_[at].address_origins & set_of(at);
    }
  }
  for (std::size_t at = 0; at < record_.sites; ++at) {
    if ((walks_[at].address_origins & links) != 0) sites_[at].flags |= BurstSite::chases;
  }
  return record_;
}

std::size_t Burst::fetch(std::uint64_t address,
                         std::span<std::byte, x86::most_instruction_bytes> code) {
  const auto* source = reinterpret_cast<const std::byte*>(address);
  const std::uint64_t bytes = readable_->bytes_from(address);
  if (bytes >= code.size()) {
    std::memcpy(code.data(), source, code.size());
    return code.size();
  }
  std::copy_n(source, bytes, code.data());
  return bytes;
}

void Burst::read(std::uint64_t address, std::span<std::byte> bytes) {
  std::memcpy(bytes.data(), reinterpret_cast<const std::byte*>(address), bytes.size());
}

bool Burst::admit(const x86::InstructionFacts& instruction, const x86::Access& access) {
  if (access.bytes == 0) return true;
  if (readable_->bytes_from(access.address) < access.bytes) return false;
  if (access.writes) dataflow_.store(access.address);
  const bool is_local =
      access.address - stack_pointer() + local_bytes_below < local_bytes_below + local_bytes_above;
  if (is_local && !instruction.is_atomic) {  // other threads may share a lock on the stack
    if (access.reads) dataflow_.load(instruction, access.address, 0);
    return true;
  }
  const std::uint8_t site = site_of(instruction, access);
  if (site == no_site) return false;
  follow(site, instruction, access);

  const std::uint64_t bytes = std::min(access.bytes, line_bytes);
  const std::uint64_t first_bytes = std::min(bytes, line_bytes - (access.address % line_bytes));
  if (!touch(site, access.address, first_bytes, access)) return false;
  // Another field of a node may have taken the miss just before.
  const std::uint8_t position = line_slots_[line_slot_of(access.address)];
  const bool has_missed =
      position != 0 && lines_[position - 1U].accesses <= 3 &&
      lines_[position - 1U].ticks * reference_loads > 2 * record_.reference_ticks;
  if (access.reads) dataflow_.load(instruction, access.address, set_of(site), has_missed);
  return first_bytes == bytes ||
         touch(site, access.address + first_bytes, bytes - first_bytes, access);
}

std::uint8_t Burst::site_of(const x86::InstructionFacts& instruction, const x86::Access& access) {
  const auto flags = static_cast<std::uint8_t>((access.reads ? BurstSite::reads : 0) |
                                               (access.writes ? BurstSite::writes : 0) |
                                               (instruction.is_atomic ? BurstSite::atomic : 0) |
                                               (instruction.is_repeated ? BurstSite::repeated : 0));
  std::size_t slot = slot_for(instruction.ip);
  for (; site_slots_[slot] != 0; slot = (slot + 1) % site_slots_.size()) {
    const auto site = static_cast<std::uint8_t>(site_slots_[slot] - 1);
    // A string instruction's source and destination are two sites.
    if (sites_[site].ip == instruction.ip && sites_[site].flags == flags) return site;
  }
  if (record_.sites == sites_.size()) return no_site;
  const auto site = static_cast<std::uint8_t>(record_.sites);
  sites_[site] = {.ip = instruction.ip,
                  .first_address = access.address,
                  .access_bytes = static_cast<std::uint8_t>(std::min(access.bytes, line_bytes)),
                  .length = instruction.length,
                  .flags = flags};
  if (instruction.ip == registers_->ip) sites_[site].steps_before_sample = 0;
  walks_[site] = {.last_address = access.address, .first_step = record_.steps};
  site_slots_[slot] = static_cast<std::uint8_t>(++record_.sites);
  return site;
}

void Burst::follow(std::uint8_t site_index, const x86::InstructionFacts& instruction,
                   const x86::Access& access) {
  BurstSite& site = sites_[site_index];
  Walk& walk = walks_[site_index];
  if (instruction.is_repeated && access.bytes > page_bytes) {
    site.stride_bytes = line_bytes;
    walk.bytes_left = access.bytes;
  } else if (site.executions > 0) {
    const auto stride = static_cast<std::int64_t>(access.address - walk.last_address);
    if (stride == site.stride_bytes) {
      ++site.steady_steps;
    } else if (site.steady_steps == 0 || (site.steady_steps < 2 && stride == walk.last_stride)) {
      site.stride_bytes = stride;
      ++site.steady_steps;
    }
    walk.has_turned_back |= stride != 0 && (stride < 0) != (site.stride_bytes < 0);
    walk.last_stride = stride;
    if (magnitude(stride) >= line_bytes / 4) ++walk.leaps;
  }
  ++site.executions;
  if (!is_full_) ++site.timed_executions;
  walk.last_address = access.address;
  walk.last_step = record_.steps;
  walk.misses_behind = dataflow_.misses_behind(instruction.address_registers);
  walk.address_origins |= dataflow_.origins_of(instruction.address_registers);
}

// The line's slot, or the empty one that it would take.
std::size_t Burst::line_slot_of(std::uint64_t address) const {
  std::size_t slot = slot_for(address / line_bytes);
  while (line_slots_[slot] != 0 &&
         lines_[line_slots_[slot] - 1U].address / line_bytes != address / line_bytes) {
    slot = (slot + 1) % line_slots_.size();
  }
  return slot;
}

bool Burst::touch(std::uint8_t site, std::uint64_t address, std::uint64_t bytes,
                  const x86::Access& access) {
  const std::size_t slot = line_slot_of(address);
  if (line_slots_[slot] == 0) {
    if (slow_probes_ >= 2) return false;
    if (record_.lines == lines_.size()) {
      if (!std::exchange(is_full_, true)) note_ideal_cycles();
      return rounds_ < telling_rounds;  // go on, to see the stride of a much unrolled loop
    }
    const bool may_probe = access.reads || may_probe_store(address);
    lines_[record_.lines] = {
        .address = address,
        .ticks = may_probe ? probe(address) : std::uint16_t{0},
        .step = static_cast<std::uint16_t>(record_.steps),
        .site = site,
        .misses_behind = static_cast<std::uint8_t>(walks_[site].misses_behind)};
    line_slots_[slot] = static_cast<std::uint8_t>(++record_.lines);
  }
  BurstLine& line = lines_[line_slots_[slot] - 1U];
  line.used_mask |= (bytes == line_bytes ? ~0ULL : (1ULL << bytes) - 1) << (address % line_bytes);
  if (line.accesses < 255) ++line.accesses;
  if (access.writes && line.writer == BurstLine::no_writer) {
    line.writer = site;
    line.written_offset = static_cast<std::uint8_t>(address % line_bytes);
  }
  return true;
}

// Reading a page before its first store would cost the program a second fault, or its huge page.
// mincore is slow, so only the first few pages are checked.
bool Burst::may_probe_store(std::uint64_t address) {
  if (address / page_bytes != last_stored_page_ && checked_pages_ < 4 && !stores_to_new_pages_) {
    last_stored_page_ = address / page_bytes;
    ++checked_pages_;
    stores_to_new_pages_ = !is_resident(address);
  }
  return !stores_to_new_pages_;
}

// A load that took longer than any memory does met a page fault or an interrupt.
std::uint16_t Burst::probe(std::uint64_t address) {
  const std::uint64_t ticks = ticks_to_load(address);
  if (ticks < process.ticks_in(1)) return static_cast<std::uint16_t>(ticks);
  ++slow_probes_;
  return 0;
}

void Burst::find_runs() {
  constexpr std::uint64_t least_run_lines = 8;
  const auto are_all_used = [&](std::uint64_t address, std::uint64_t step) {
    for (std::uint64_t line = 1; line <= least_run_lines; ++line) {
      const std::uint8_t position = line_slots_[line_slot_of(address + (line * step))];
      if (position == 0 || lines_[position - 1U].used_mask != ~0ULL) return false;
    }
    return true;
  };
  for (BurstSite& site : std::span(sites_).first(record_.sites)) {
    if (site.executions > 2 || site.has(BurstSite::repeated)) continue;
    if (are_all_used(site.first_address, line_bytes) ||
        are_all_used(site.first_address, -line_bytes)) {
      site.flags |= BurstSite::in_run;
      site.stride_bytes = line_bytes;
    }
  }
}

// How many more strides a steady site is going to take: infinite if no end was seen, and 0 if its
// walk has ended or started again.
double Burst::turns_left_of(std::size_t site_index) const {
  const BurstSite& site = sites_[site_index];
  const Walk& walk = walks_[site_index];
  if (site.has(BurstSite::repeated)) return static_cast<double>(walk.bytes_left) / line_bytes;
  if (site.has(BurstSite::in_run)) return 128;  // a guess
  const std::uint32_t turns = site.executions - 1U;
  const double steps_per_turn = static_cast<double>(walk.last_step - walk.first_step) / turns;
  const bool is_unbroken =
      !walk.has_turned_back && distance(walk.last_address, site.first_address) <=
                                   magnitude(site.stride_bytes) * turns * 5 / 4;
  if (!is_unbroken || record_.steps - walk.last_step > (2 * steps_per_turn) + 16) return 0;
  return bounds_.steps_left(record_.steps, walk.first_step) / std::max(steps_per_turn, 0.1);
}

// The interpreter is slow enough for the prefetcher to hide a stream. So this times a line beyond
// the prefetcher's reach, or as far ahead as the loop is going to get.
void Burst::probe_streams() {
  constexpr std::uint64_t least_far_bytes = 1024;
  constexpr double long_walk_lines = 512;
  std::array<const BurstSite*, 6> probed{};
  std::size_t count = 0;
  for (std::size_t at = 0; at < record_.sites; ++at) {
    BurstSite& site = sites_[at];
    if (!site.is_steady()) continue;
    const std::uint64_t stride = magnitude(site.stride_bytes);
    const double turns_left = turns_left_of(at);
    if (turns_left * static_cast<double>(std::min(stride, line_bytes)) >=
        long_walk_lines * line_bytes) {
      site.flags |= BurstSite::walks_far;
    }
    const auto wanted = static_cast<double>(std::max<std::uint64_t>(2 * page_bytes / stride, 32));
    const auto strides = static_cast<std::uint64_t>(std::clamp(turns_left - 1, 0.0, wanted));
    if (strides * stride < least_far_bytes || count == probed.size()) continue;
    const std::uint64_t address =
        walks_[at].last_address + (strides * static_cast<std::uint64_t>(site.stride_bytes));
    // An unrolled loop has several sites on one stream.
    const auto is_same_stream = [&](const BurstSite* other) {
      return distance(other->far_address, address) < page_bytes + (2 * stride);
    };
    if (std::any_of(probed.begin(), probed.begin() + count, is_same_stream)) continue;
    if (readable_->bytes_from(address) == 0 || !is_resident(address)) continue;
    site.far_ticks = probe(address);
    site.far_address = address;
    probed[count++] = &site;
  }
}

}  // namespace bytelane::profile::agent
