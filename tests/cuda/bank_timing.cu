// Times shared-memory accesses on a GPU and compares them with the bank model. With enough warps,
// the shared memory is the only limit on the clocks per instruction.
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>

#include "bytelane/bank_model.hpp"

namespace {

using bytelane::model::warp_lanes;
using bytelane::model::WarpAccess;

constexpr int skipped = 77;
constexpr int warps = 32;
constexpr int rounds = 256;
constexpr int accesses_per_round = 8;
constexpr int repeats = 5;
constexpr std::size_t random_accesses = 2000;
constexpr unsigned buffer_bytes = 32768;
// Under half a clock, so that the nearest whole number must be the model's.
constexpr double tolerance_clocks = 0.3;

struct Pattern {
  unsigned width_bytes;
  const char* index;
  const char* active = "1";
};

constexpr Pattern patterns[] = {
    {4, "t"},
    {4, "0"},
    {4, "2*t"},
    {4, "3*t"},
    {4, "8*t"},
    {4, "32*t"},
    {4, "33*t"},
    {4, "2*t + t/16"},
    {4, "(32*t) ^ t"},
    {4, "32*t", "t < 5"},
    {8, "t"},
    {8, "t/2"},
    {8, "t%16"},
    {8, "2*t"},
    {8, "16*t"},
    {8, "17*t"},
    {16, "t"},
    {16, "0"},
    {16, "8*t"},
    {16, "9*t"},
    {16, "(t/16)*4 + (t%16)/8 + ((t%8)/4)*8"},
    {16, "(t/8)*2 + (t<16 ? ((t%8)/2)%2 : t%2)"},
    {16, "(t/8)*2 + ((t%8)/2)%2"},
    {16, "4", "t == 15 || t == 16"},
    {16, "4", "t == 0 || t == 15"},
    {16, "t", "t < 8"},
    {16, "8*t", "t < 8"},
    {8, "t", "t < 16"},
};

struct LaneOffsets {
  int bytes[warp_lanes];  // negative for an inactive lane
};

struct Timing {
  long long clocks;
  unsigned checksum;
};

// Volatile assembly, so that the compiler neither drops nor narrows an access.
template <unsigned WidthBytes, bool IsStore>
__device__ unsigned touch(unsigned address) {
  unsigned a = address, b = 0, c = 0, d = 0;
  if constexpr (IsStore && WidthBytes == 4) {
    asm volatile("st.volatile.shared.u32 [%0], %0;" ::"r"(address));
  } else if constexpr (IsStore && WidthBytes == 8) {
    asm volatile("st.volatile.shared.v2.u32 [%0], {%0, %0};" ::"r"(address));
  } else if constexpr (IsStore) {
    asm volatile("st.volatile.shared.v4.u32 [%0], {%0, %0, %0, %0};" ::"r"(address));
  } else if constexpr (WidthBytes == 4) {
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(address));
  } else if constexpr (WidthBytes == 8) {
    asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(address));
  } else {
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(address));
  }
  return a ^ b ^ c ^ d;
}

template <unsigned WidthBytes, bool IsStore>
__global__ void __launch_bounds__(warps* warp_lanes) time_warps(LaneOffsets lanes, Timing* timing) {
  __shared__ __align__(128) unsigned char buffer[buffer_bytes];
  const int offset = lanes.bytes[threadIdx.x % warp_lanes];
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(buffer)) + offset;
  unsigned checksum = 0;
  __syncthreads();
  const long long start = clock64();
  if (offset >= 0) {
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int access = 0; access < accesses_per_round; ++access) {
        checksum ^= touch<WidthBytes, IsStore>(address);
      }
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) timing->clocks = clock64() - start;
  atomicXor(&timing->checksum, checksum);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <bool IsStore>
auto kernel_for(unsigned width_bytes) {
  if (width_bytes == 4) return time_warps<4, IsStore>;
  return width_bytes == 8 ? time_warps<8, IsStore> : time_warps<16, IsStore>;
}

double clocks_per_instruction(const WarpAccess& access) {
  LaneOffsets lanes{};
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const auto& address = access.byte_addresses[lane];
    if (address >= buffer_bytes) throw std::runtime_error("a pattern leaves the buffer");
    lanes.bytes[lane] = address ? static_cast<int>(*address) : -1;
  }
  Timing* allocated = nullptr;
  check(cudaMalloc(&allocated, sizeof(Timing)));
  const std::unique_ptr<Timing, decltype(&cudaFree)> on_gpu(allocated, cudaFree);
  const auto kernel = access.is_store ? kernel_for<true>(access.width_bytes)
                                      : kernel_for<false>(access.width_bytes);
  double least_clocks = HUGE_VAL;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    kernel<<<1, warps * warp_lanes>>>(lanes, on_gpu.get());
    check(cudaGetLastError());
    Timing timing{};
    check(cudaMemcpy(&timing, on_gpu.get(), sizeof timing, cudaMemcpyDeviceToHost));
    least_clocks = std::min(least_clocks, static_cast<double>(timing.clocks));
  }
  return least_clocks / (warps * rounds * accesses_per_round);
}

// Some lanes share a word with a neighbour, and some lanes and whole quarters of the warp are idle.
WarpAccess random_access(std::mt19937& random) {
  WarpAccess access;
  access.width_bytes = 4U << (random() % 3);
  access.is_store = random() % 3 == 0;
  const unsigned elements = 4U << (random() % 8);
  const unsigned partner_bit = random() % 4;
  const unsigned active_quarters = random() % 2 == 0 ? 15 : 1 + random() % 15;
  const unsigned idle_in_eight = random() % 2 == 0 ? 0 : random() % 8;
  unsigned addresses[warp_lanes];
  for (unsigned& address : addresses) address = random() % elements * access.width_bytes;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const bool is_first_of_quarter = lane % 8 == 0;
    if ((active_quarters >> (lane / 8)) % 2 == 1 &&
        (is_first_of_quarter || random() % 8 >= idle_in_eight))
      access.byte_addresses[lane] = addresses[std::min(lane, lane ^ partner_bit)];
  }
  return access;
}

std::string addresses_of(const WarpAccess& access) {
  std::string text = "--addresses ";
  for (const auto& address : access.byte_addresses)
    text += (address ? std::to_string(*address) : "-") + ",";
  text.pop_back();
  return text;
}

bool agrees_with_model(const WarpAccess& access, const std::string& name, bool prints_agreement) {
  const unsigned modelled = bytelane::model::bank_cost(access).clocks;
  const double clocks = clocks_per_instruction(access);
  const bool agrees = std::abs(clocks - modelled) <= tolerance_clocks;
  if (!agrees || prints_agreement) {
    std::printf("%-6s  %5u  %5u  %6.2f  %-7s  %s\n", access.is_store ? "store" : "load",
                access.width_bytes, modelled, clocks, agrees ? "ok" : "DIFFERS", name.c_str());
  }
  return agrees;
}

int count_disagreements() {
  int disagreements = 0;
  std::printf("access  bytes  model  clocks           index [active]\n");
  for (const bool is_store : {false, true}) {
    for (const auto& [width_bytes, index, active] : patterns) {
      auto access = bytelane::model::warp_access(index, width_bytes, active);
      access.is_store = is_store;
      disagreements +=
          agrees_with_model(access, std::string(index) + " [" + active + "]", true) ? 0 : 1;
    }
  }
  std::mt19937 random(1);
  for (std::size_t count = 0; count < random_accesses; ++count) {
    const WarpAccess access = random_access(random);
    disagreements += agrees_with_model(access, addresses_of(access), false) ? 0 : 1;
  }
  return disagreements;
}

}  // namespace

int main() {
  cudaDeviceProp gpu{};
  if (const cudaError_t status = cudaGetDeviceProperties(&gpu, 0); status != cudaSuccess) {
    std::printf("skipped: no usable GPU: %s\n", cudaGetErrorString(status));
    return skipped;
  }
  std::printf("%s, compute capability %d.%d\n", gpu.name, gpu.major, gpu.minor);
  try {
    const int disagreements = count_disagreements();
    std::printf("%d of %zu differ from the model\n", disagreements,
                2 * std::size(patterns) + random_accesses);
    return disagreements == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
}
