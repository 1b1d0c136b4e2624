#include "sources/dram/dimms/memory_view.hpp"

#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

std::string slots_text(const Style& style, const std::vector<Dimm>& slots) {
  const auto number = [](const std::optional<int>& value) {
    return Cell{value ? std::to_string(*value) : "-"};
  };
  Table table("llrlrrr", 4);
  table.add_heading({"slot", "bank", "size", "type", "ranks", "rated", "MT/s"});
  for (const Dimm& slot : slots) {
    if (!slot.is_present) {
      table.add({{slot.locator}, {slot.bank}, {"empty", Tone::faint}});
      continue;
    }
    table.add({{slot.locator},
               {slot.bank},
               {slot.size_bytes ? format_size(*slot.size_bytes) : "-"},
               {slot.is_dram ? slot.type : "not DRAM"},
               number(slot.ranks),
               number(slot.rated_megatransfers),
               number(slot.configured_megatransfers)});
  }
  return "\n" + table.render(style);
}

std::string bus_text(const MemoryLayout& layout) {
  const auto channels = static_cast<std::size_t>(layout.populated_channels().value_or(0));
  if (layout.basis == MemoryLayout::Basis::widths)
    return fmt::format("a bus of {} bits", 64 * channels);
  return fmt::format("{} on {}", format_quantity(static_cast<std::size_t>(layout.dimms), "DIMM"),
                     format_quantity(channels, "channel"));
}

}  // namespace

Json memory_json(const MemoryLayout& layout) {
  static constexpr std::array bases{"", "locators", "edac", "cpu", "widths"};
  Json json{{"dimms", layout.slots.empty() ? Json() : Json(layout.dimms)},
            {"megatransfers_per_second", or_null(layout.megatransfers)},
            {"populated_channels", or_null(layout.populated_channels())},
            {"peak_bytes_per_second", or_null(layout.peak_bytes_per_second())},
            {"channels_from", text_or_null(bases.at(static_cast<std::size_t>(layout.basis)))},
            {"inferred", layout.basis == MemoryLayout::Basis::cpu},
            {"source", text_or_null(layout.source)},
            {"cpu", text_or_null(layout.cpu)},
            {"slots", Json::array()},
            {"findings", findings_json(layout_findings(layout))}};
  for (const Dimm& slot : layout.slots) {
    json["slots"].push_back({{"locator", slot.locator},
                             {"bank", text_or_null(slot.bank)},
                             {"present", slot.is_present},
                             {"size_bytes", or_null(slot.size_bytes)},
                             {"type", text_or_null(slot.type)},
                             {"ranks", or_null(slot.ranks)},
                             {"rated_megatransfers_per_second", or_null(slot.rated_megatransfers)},
                             {"megatransfers_per_second", or_null(slot.configured_megatransfers)}});
  }
  if (layout.unclear) json["unavailable"] = layout.unclear->cause;
  return json;
}

std::string memory_text(const Style& style, const MemoryLayout& layout, bool with_slots) {
  const auto peak = layout.peak_bytes_per_second();
  std::string text =
      fmt::format("{} {}", paint(style, peak ? Tone::good : Tone::bad, peak ? "yes" : "no "),
                  paint(style, Tone::heading, "DRAM peak"));
  if (peak) {
    text += fmt::format(": {:.1f} GB/s, from {} at {} MT/s", *peak / 1e9, bus_text(layout),
                        layout.megatransfers.value_or(0));
  }
  text += "\n";
  if (layout.unclear) {
    text += paragraph(style, "    cause: ", layout.unclear->cause);
    if (!layout.unclear->fix.empty()) text += paragraph(style, "    fix:   ", layout.unclear->fix);
  } else if (layout.basis == MemoryLayout::Basis::cpu) {
    text += paragraph(style, "    limit: ",
                      "the slots' names do not identify channels, so the number in use is inferred "
                      "from the CPU model");
  }
  if (with_slots && !layout.slots.empty()) text += slots_text(style, layout.slots);
  return text + findings_text(style, layout_findings(layout));
}

}  // namespace bytelane
