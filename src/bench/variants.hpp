#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/kernels/kernel.hpp"

namespace bytelane {

struct InstructionSet {
  std::string_view name;
  SweepLoop (*loop)(const LoopShape&);
};

// Those that this CPU and kernel support, widest first.
[[nodiscard]] const std::vector<InstructionSet>& instruction_sets();

// One way to run a kernel.
struct Variant {
  StreamKernel kernel = StreamKernel::read;
  const InstructionSet* instructions = instruction_sets().data();
  bool streaming_stores = false;
  std::size_t streams = 1;
  std::size_t lines_per_step = most_lines_per_step;
  std::size_t prefetch_bytes = 0;

  [[nodiscard]] SweepLoop loop() const;  // null if there is no such loop
  bool operator==(const Variant&) const = default;
};

inline constexpr std::size_t most_prefetch_bytes = 2048;
inline constexpr std::array kernel_names{"read", "write", "copy", "triad"};

[[nodiscard]] std::size_t arrays_of(StreamKernel kernel);
// Modelled bytes on the memory bus for each byte that the program reads or writes.
[[nodiscard]] double bus_factor(const Variant& variant);
// "avx2, streaming, 4 streams, unroll 4, prefetch 512"
[[nodiscard]] std::string describe(const Variant& variant);

// What the user has fixed; the rest is searched.
struct VariantChoice {
  const InstructionSet* instructions = nullptr;
  std::optional<bool> streaming_stores;
};

// Tries one setting at a time, then lets the leaders compete again, since a single trial is noisy.
// `rate_of` gives none when time is up. Throws Error if the choice leaves no loop.
[[nodiscard]] Variant best_variant(
    StreamKernel kernel, const VariantChoice& choice,
    const std::function<std::optional<double>(const Variant&)>& rate_of);

}  // namespace bytelane
