#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "profile/agent/dataflow.hpp"
#include "profile/agent/loop_bounds.hpp"
#include "profile/agent/readable_memory.hpp"
#include "profile/lookahead/records.hpp"
#include "profile/x86/interpreter.hpp"

namespace bytelane::profile::agent {

// Interprets the instructions that come next, and times one load of each cache line they touch.
class Burst final : private x86::Memory {
 public:
  Burst(x86::Interpreter& interpreter, ReadableMemory& readable, const x86::Registers& registers)
      : interpreter_(&interpreter), readable_(&readable), registers_(&registers) {}

  // May be cut short by a fault at any point.
  void run();
  [[nodiscard]] SampleRecord finish();

  [[nodiscard]] std::uint64_t stack_pointer() const { return registers_->general[4]; }
  [[nodiscard]] std::span<const BurstSite> sites() const { return {sites_.data(), record_.sites}; }
  [[nodiscard]] std::span<const BurstLine> lines() const { return {lines_.data(), record_.lines}; }

 private:
  static constexpr std::uint8_t no_site = 255;

  // What is needed of a site only during the burst.
  struct Walk {
    SiteSet address_origins;
    std::uint64_t last_address;
    std::int64_t last_stride;
    std::uint64_t bytes_left;  // of a string instruction
    std::uint32_t first_step;
    std::uint32_t last_step;
    std::uint32_t misses_behind;  // the dependent misses that led to its latest address
    std::uint32_t leaps;          // moves by a quarter of a line or more
    bool has_turned_back;
  };

  std::size_t fetch(std::uint64_t address,
                    std::span<std::byte, x86::most_instruction_bytes> code) override;
  bool admit(const x86::InstructionFacts& instruction, const x86::Access& access) override;
  void read(std::uint64_t address, std::span<std::byte> bytes) override;

  void interpret();
  void note_coming_round();
  void note_ideal_cycles();
  std::uint8_t site_of(const x86::InstructionFacts& instruction, const x86::Access& access);
  void follow(std::uint8_t site, const x86::InstructionFacts& instruction,
              const x86::Access& access);
  bool touch(std::uint8_t site, std::uint64_t address, std::uint64_t bytes,
             const x86::Access& access);
  [[nodiscard]] std::size_t line_slot_of(std::uint64_t address) const;
  bool may_probe_store(std::uint64_t address);
  std::uint16_t probe(std::uint64_t address);
  [[nodiscard]] double turns_left_of(std::size_t site) const;
  void find_runs();
  void probe_streams();

  x86::Interpreter* interpreter_;
  ReadableMemory* readable_;
  const x86::Registers* registers_;
  SampleRecord record_;
  Dataflow dataflow_;
  LoopBounds bounds_;
  std::uint64_t last_stored_page_ = 0;
  std::uint32_t checked_pages_ = 0;
  bool stores_to_new_pages_ = false;
  std::uint32_t slow_probes_ = 0;
  std::uint32_t rounds_ = 0;  // times that it came back to its first instruction
  bool is_full_ = false;      // `lines_` has no more room
  // Open-addressing hash tables. A slot holds an index into `sites_` or `lines_` plus one, or 0 if
  // it is empty.
  std::array<std::uint8_t, 256> site_slots_{};
  std::array<std::uint8_t, 256> line_slots_{};
  std::array<BurstSite, most_burst_sites> sites_;
  std::array<BurstLine, most_burst_lines> lines_;
  std::array<Walk, most_burst_sites> walks_;
};

}  // namespace bytelane::profile::agent
