#include "events/libpfm.hpp"

#include <perfmon/pfmlib.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "events/controller_table.hpp"

namespace bytelane {
namespace {

// libpfm gives a whole control register; the kernel sets these bits itself.
constexpr std::uint64_t x86_user_and_kernel_bits = 0x3'0000;
constexpr std::uint64_t x86_enable_and_interrupt_bits = 0x50'0000;
constexpr std::uint64_t amd_guest_and_host_bits = 0x300'0000'0000;
constexpr std::uint64_t arm_event_bits = 0xffff;

bool initialise() {
  // The variable makes it encode for CPUs other than this one, which --sysroot needs. A measured
  // command must not inherit it.
  static const bool ready = [] {
    constexpr auto variable = "LIBPFM_ENCODE_INACTIVE";
    const bool was_set = std::getenv(variable) != nullptr;
    setenv(variable, "1", 0);
    const bool initialised = pfm_initialize() == PFM_SUCCESS;
    if (!was_set) unsetenv(variable);
    return initialised;
  }();
  return ready;
}

struct Source {
  pfm_pmu_info_t libpfm_pmu;
  std::string pmu;  // as in a Definition
};

// Hybrid CPUs get no core source: libpfm would give one kind's codes to both.
std::vector<Source> sources_for(const Machine& machine) {
  std::vector<Source> sources;
  if (!initialise()) return sources;
  const std::string core = libpfm_core_name(machine.cpu());
  const ControllerTable* controller = controller_table_for(machine.cpu());
  const bool one_kind_of_core = machine.core_pmus().size() <= 1;
  for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t info{.size = sizeof info};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) != PFM_SUCCESS) continue;
    const bool detected = machine.is_live() && machine.cpu().vendor == arm_vendor &&
                          info.is_present != 0 && info.type == PFM_PMU_TYPE_CORE;
    if (one_kind_of_core && (detected || core == info.name)) sources.push_back({info, ""});
    if (controller != nullptr && controller->libpfm == info.name) {
      sources.push_back({info, controller->pmu});
    }
  }
  return sources;
}

std::optional<Definition> define(const Machine& machine, const Source& source,
                                 const std::string& name) {
  std::array<std::uint64_t, 8> codes{};
  pfm_pmu_encode_arg_t encoding{
      .codes = codes.data(), .size = sizeof encoding, .count = codes.size()};
  const auto qualified = fmt::format("{}::{}", source.libpfm_pmu.name, name);
  if (pfm_get_os_event_encoding(qualified.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding) !=
      PFM_SUCCESS) {
    return std::nullopt;
  }
  std::uint64_t config = codes[0];
  if (source.pmu.empty() && machine.cpu().vendor == arm_vendor) {
    config &= arm_event_bits;
  } else if (source.pmu.empty()) {
    // libpfm's own "u=1" would be lost here, and both modes counted.
    if ((config & x86_user_and_kernel_bits) != x86_user_and_kernel_bits) return std::nullopt;
    config &= ~(x86_user_and_kernel_bits | x86_enable_and_interrupt_bits);
    if (machine.cpu().vendor == amd_vendor) config &= ~amd_guest_and_host_bits;
  }
  return Definition{.name = name,
                    .pmu = source.pmu,
                    .terms = {number_term("config", config), number_term("config1", codes[1])}};
}

// An event's unit masks as "EVENT.MASK" with their descriptions, or the event itself if it has
// none.
std::vector<std::pair<std::string, std::string>> variants_of(int event_index) {
  pfm_event_info_t event{.size = sizeof event};
  if (pfm_get_event_info(event_index, PFM_OS_NONE, &event) != PFM_SUCCESS) return {};
  std::vector<std::pair<std::string, std::string>> variants;
  for (int index = 0; index < event.nattrs; ++index) {
    pfm_event_attr_info_t mask{.size = sizeof mask};
    if (pfm_get_event_attr_info(event_index, index, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK) {
      variants.emplace_back(fmt::format("{}.{}", event.name, mask.name), mask.desc);
    }
  }
  if (variants.empty()) variants.emplace_back(event.name, event.desc);
  return variants;
}

}  // namespace

std::optional<Definition> find_libpfm_definition(const Machine& machine, const std::string& name) {
  for (const auto& source : sources_for(machine)) {
    if (auto definition = define(machine, source, name)) return definition;
  }
  return std::nullopt;
}

std::vector<Definition> libpfm_definitions(const Machine& machine) {
  std::vector<Definition> definitions;
  for (const auto& source : sources_for(machine)) {
    for (int index = source.libpfm_pmu.first_event; index >= 0; index = pfm_get_event_next(index)) {
      for (const auto& [name, description] : variants_of(index)) {
        auto definition = define(machine, source, name);
        if (!definition) continue;
        definition->description = trim(description);
        definitions.push_back(std::move(*definition));
      }
    }
  }
  return definitions;
}

}  // namespace bytelane
