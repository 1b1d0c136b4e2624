#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "views/explain/explain_parts.hpp"

namespace bytelane {
namespace {

using model::BankExplanation;
using model::CostedAccess;

const char* name_of(model::BankFixKind kind) {
  return kind == model::BankFixKind::padding ? "padding" : "swizzle";
}

// How many different words the busiest bank is asked for at once.
unsigned ways_of(const model::BankCost& cost) {
  unsigned ways = 1;
  for (const auto& phase : cost.phases) ways = std::max(ways, phase.wavefronts);
  return ways;
}

void add_bank_cost(Json& json, const model::BankCost& cost) {
  json["ways"] = ways_of(cost);
  json["wavefronts"] = cost.wavefronts;
  json["ideal_wavefronts"] = cost.ideal_wavefronts;
  json["conflicts"] = cost.conflicts();
  json["merged"] = cost.is_merged;
  json["clocks"] = cost.clocks;
}

Json banks_document(const BankExplanation& explanation) {
  Json json = model_document("banks");
  add_bank_cost(json, explanation.worst().cost);
  json["width_bytes"] = explanation.worst().access.width_bytes;
  json["store"] = explanation.worst().access.is_store;
  json["fixes"] = Json::array();
  for (const auto& fix : explanation.fixes) {
    json["fixes"].push_back({{"kind", name_of(fix.kind)},
                             {"expression", fix.expression},
                             {"layout", fix.layout},
                             {"description", fix.description},
                             {"extra_bytes", fix.extra_bytes},
                             {"wavefronts", fix.wavefronts}});
  }
  for (const auto& [name, access, cost] : explanation.accesses) {
    Json row{{"name", name}};
    add_bank_cost(row, cost);
    for (const auto& address : access.byte_addresses) row["addresses"].push_back(or_null(address));
    for (const auto& phase : cost.phases) {
      row["phases"].push_back({{"first_lane", phase.first_lane},
                               {"lanes", phase.lanes},
                               {"wavefronts", phase.wavefronts},
                               {"words_per_bank", phase.distinct_words}});
    }
    json["accesses"].push_back(row);
  }
  return json;
}

Cell lane_marks(std::uint32_t address, unsigned width_bytes, const model::BankPhase& phase) {
  const unsigned first_bank = address / model::bank_word_bytes % model::shared_banks;
  const unsigned banks = std::max(1U, width_bytes / model::bank_word_bytes);
  Cell marks;
  for (unsigned bank = 0; bank < model::shared_banks; ++bank) {
    if (bank < first_bank || bank >= first_bank + banks) {
      marks.text += ". ";
    } else if (phase.distinct_words.at(bank) > 1) {
      marks = {marks.text + "X ", Tone::bad};
    } else {
      marks.text += "o ";
    }
  }
  return marks;
}

std::string lanes_picture(const Style& style, const CostedAccess& costed) {
  std::string ruler;
  for (unsigned bank = 0; bank < model::shared_banks; bank += 4)
    ruler += fmt::format("{:<8}", bank);
  Table table("rrl");
  table.add_heading({"lane", "byte", ruler + "bank"});
  for (const auto& phase : costed.cost.phases) {
    if (costed.cost.phases.size() > 1) {
      table.add_line({fmt::format("lanes {}-{} are one phase: {}", phase.first_lane,
                                  phase.first_lane + phase.lanes - 1,
                                  format_quantity(phase.wavefronts, "wavefront"))});
    }
    for (unsigned lane = phase.first_lane; lane < phase.first_lane + phase.lanes; ++lane) {
      const auto& address = costed.access.byte_addresses.at(lane);
      if (!address) continue;
      table.add({{fmt::to_string(lane)},
                 {fmt::to_string(*address)},
                 lane_marks(*address, costed.access.width_bytes, phase)});
    }
  }
  return table.render(style) +
         "o has the bank to itself, or shares one word; X takes turns with other words of the "
         "bank\n";
}

std::string cost_sentence(const model::BankCost& cost) {
  if (cost.conflicts() == 0) return format_quantity(cost.wavefronts, "wavefront") + ", no conflict";
  return fmt::format("{} wavefronts where {} would do", cost.wavefronts, cost.ideal_wavefronts);
}

std::string fixes_text(const Style& style, const BankExplanation& explanation) {
  if (explanation.worst().cost.conflicts() == 0) return {};
  if (explanation.fixes.empty())
    return "\nNo padding or swizzle that was tried ends every conflict.\n";
  std::string text = "\n" + paint(style, Tone::heading, "Fixes") +
                     ", each checked to have no conflict and to keep distinct elements distinct\n";
  for (const auto& fix : explanation.fixes) {
    // Only a tile's size is known.
    const bool has_price = fix.extra_bytes > 0 && explanation.accesses.size() > 1;
    const std::string price = has_price ? fmt::format(" ({} more bytes)", fix.extra_bytes) : "";
    text += paragraph(style, fmt::format("  {}: ", name_of(fix.kind)), fix.description + price);
    text += "      " + paint(style, Tone::good, printable(fix.expression)) + "\n";
    if (fix.layout != fix.expression) {
      text += "    All other accesses to element i must use this index too: " + fix.layout + "\n";
    }
  }
  return text;
}

}  // namespace

std::string render(const Style& style, const BankExplanation& explanation) {
  if (style.format != Format::table) {
    Json json = banks_document(explanation);
    if (style.format == Format::csv) {
      for (const auto& fix : explanation.fixes) json[name_of(fix.kind)] = fix.expression;
    }
    return for_programs(
        style, json,
        "wavefronts ideal_wavefronts conflicts width_bytes store method padding swizzle");
  }
  const CostedAccess& worst = explanation.worst();
  std::string text = model_title(
      style,
      fmt::format("{} bank conflict in a warp's {}-byte {}",
                  worst.cost.conflicts() == 0 ? "No" : fmt::format("{}-way", ways_of(worst.cost)),
                  worst.access.width_bytes, worst.access.is_store ? "store" : "load"));
  if (explanation.accesses.size() == 1) text += "It takes " + cost_sentence(worst.cost) + ".\n";
  if (explanation.accesses.size() > 1) {
    for (const auto& costed : explanation.accesses) {
      text += fmt::format("  along a {}: {}{}\n", costed.name, cost_sentence(costed.cost),
                          &costed == &worst ? " (drawn below)" : "");
    }
  }
  if (worst.cost.is_merged) text += "Pairs of lanes load the same address, so phases merge.\n";
  if (worst.cost.clocks > worst.cost.wavefronts) {
    text += fmt::format("It still takes {} clocks, as many as a full warp without conflicts.\n",
                        worst.cost.clocks);
  }
  text += fixes_text(style, explanation) + "\n" + lanes_picture(style, worst);
  if (worst.access.width_bytes > model::bank_word_bytes) {
    text += "\n" + paragraph(style, "",
                             "NVIDIA does not document phases or merging. These rules match "
                             "measurements on an H100.");
  }
  return text;
}

}  // namespace bytelane
