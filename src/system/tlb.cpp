#include "system/tlb.hpp"

#ifdef __x86_64__
#include <cpuid.h>

#include <algorithm>
#endif

namespace bytelane {

#ifdef __x86_64__
namespace {

struct CpuidLeaf {
  explicit CpuidLeaf(unsigned leaf, unsigned subleaf = 0) {
    __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
  }
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

std::vector<unsigned> amd_tlb_entries(int family) {
  unsigned second = (CpuidLeaf(0x8000'0006).ebx >> 16U) & 0xfffU;
  // Zen 5 counts in 32s. It has a bit that says so, which hypervisors may not pass on.
  if (family >= 0x1a && second < 512) second *= 32;
  return {(CpuidLeaf(0x8000'0005).ebx >> 16U) & 0xffU, second};
}

std::vector<unsigned> intel_tlb_entries() {
  constexpr unsigned leaf = 0x18;
  std::vector<unsigned> entries(2);
  for (unsigned subleaf = 0; subleaf <= std::min(CpuidLeaf(leaf).eax, 16U); ++subleaf) {
    const CpuidLeaf tlb(leaf, subleaf);
    const unsigned type = tlb.edx & 0x1fU;
    const unsigned level = (tlb.edx >> 5U) & 7U;
    const bool serves_loads = type == 1 || type == 3 || type == 4;
    if (serves_loads && (tlb.ebx & 1U) != 0 && level >= 1 && level <= 2)
      entries[level - 1] += (tlb.ebx >> 16U) * tlb.ecx;
  }
  return entries;
}

}  // namespace

std::vector<unsigned> data_tlb_entries(const Machine& machine) {
  if (!machine.is_live()) return {};
  const CpuIdentity& cpu = machine.cpu();
  const auto entries =
      cpu.vendor == intel_vendor ? intel_tlb_entries() : amd_tlb_entries(cpu.family);
  return std::ranges::count(entries, 0U) == 0 ? entries : std::vector<unsigned>{};
}
#else
std::vector<unsigned> data_tlb_entries(const Machine& /*machine*/) { return {}; }
#endif

}  // namespace bytelane
