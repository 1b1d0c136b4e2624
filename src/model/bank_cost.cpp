#include <algorithm>

#include "base/errors.hpp"
#include "bytelane/bank_model.hpp"
#include "model/warp_access.hpp"

namespace bytelane::model {
namespace {

void check_lanes(const WarpAccess& access) {
  check_access_width(access.width_bytes);
  bool any_active = false;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const auto& address = access.byte_addresses.at(lane);
    if (!address) continue;
    any_active = true;
    if (*address % access.width_bytes != 0) {
      throw bad_input("lane {}: address {} is not a multiple of the width, {}; a GPU would fault",
                      lane, *address, access.width_bytes);
    }
  }
  if (!any_active) throw bad_input("no lane is active");
}

// An inactive partner counts as a match.
bool every_lane_matches_partner(const WarpAccess& access, unsigned partner_bit) {
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const auto& own = access.byte_addresses.at(lane);
    const auto& partner = access.byte_addresses.at(lane ^ partner_bit);
    if (own && partner && own != partner) return false;
  }
  return true;
}

BankPhase phase_of(const WarpAccess& access, unsigned first_lane, unsigned lanes) {
  const unsigned words_per_lane = std::max(1U, access.width_bytes / bank_word_bytes);
  std::vector<std::uint32_t> wanted;
  for (unsigned lane = first_lane; lane < first_lane + lanes; ++lane) {
    const auto& address = access.byte_addresses.at(lane);
    if (!address) continue;
    for (unsigned word = 0; word < words_per_lane; ++word) {
      wanted.push_back((*address / bank_word_bytes) + word);
    }
  }
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  BankPhase phase{.first_lane = first_lane, .lanes = lanes};
  for (const std::uint32_t word : wanted) ++phase.distinct_words.at(word % shared_banks);
  phase.wavefronts = std::ranges::max(phase.distinct_words);
  return phase;
}

}  // namespace

BankCost bank_cost(const WarpAccess& access) {
  check_lanes(access);
  BankCost cost;
  cost.is_merged = !access.is_store && access.width_bytes > bank_word_bytes &&
                   (every_lane_matches_partner(access, 1) || every_lane_matches_partner(access, 2));
  // A phase has as many lanes as fill the banks once; merged pairs count as one lane.
  const unsigned lanes = std::min(
      warp_lanes, shared_banks * bank_word_bytes / access.width_bytes * (cost.is_merged ? 2 : 1));
  for (unsigned first_lane = 0; first_lane < warp_lanes; first_lane += lanes) {
    const BankPhase phase = phase_of(access, first_lane, lanes);
    if (phase.wavefronts == 0) continue;
    cost.phases.push_back(phase);
    cost.wavefronts += phase.wavefronts;
    ++cost.ideal_wavefronts;
  }
  cost.clocks = std::max(cost.wavefronts, warp_lanes / lanes);
  return cost;
}

const CostedAccess& BankExplanation::worst() const {
  return *std::ranges::max_element(accesses, {}, [](const CostedAccess& costed) {
    return std::pair(costed.cost.conflicts(), costed.cost.wavefronts);
  });
}

}  // namespace bytelane::model
