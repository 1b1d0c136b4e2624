#include <array>

#include "base/numbers.hpp"
#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

const char* name_of(Sensitivity sensitivity) {
  static constexpr std::array names{"memory-sensitive", "insensitive", "inconclusive"};
  return names.at(static_cast<std::size_t>(sensitivity));
}

void add_estimate(Json& json, const std::optional<RatioEstimate>& estimate) {
  json["slowdown"] = estimate ? Json(estimate->ratio) : Json();
  json["low"] = estimate ? Json(estimate->low) : Json();
  json["high"] = estimate ? Json(estimate->high) : Json();
}

Json pressure_document(const PressureResult& result) {
  Json json = document("pressure");
  add_estimate(json, result.slowdown);
  json["verdict"] = name_of(result.verdict.sensitivity);
  json["reason"] = result.verdict.reason;
  if (!result.slowdown) json["unavailable"] = result.verdict.reason;
  json["ruled_out_above"] = or_null(result.verdict.ruled_out_above);
  json["sequential"] = result.is_sequential;
  add_estimate(json["victim"], result.victim_slowdown);
  json["runs"] = result.control_seconds.size();
  json["control_seconds"] = result.control_seconds;
  json["hog_seconds"] = result.hog_seconds;
  json["command_cpus"] = result.command_cpus;
  json["hog_cpus"] = result.hog_cpus;
  json["interrupted"] = result.stop_signal.has_value();
  json["findings"] = findings_json(result.findings);
  return json;
}

std::vector<Cell> estimate_cells(const char* label, const RatioEstimate& estimate) {
  return {{label},
          {fmt::format("{:.2f}x", estimate.ratio)},
          {fmt::format("{:.2f} to {:.2f}", estimate.low, estimate.high)}};
}

}  // namespace

std::string render(const Style& style, const PressureResult& result) {
  if (style.format != Format::table) {
    return for_programs(style, pressure_document(result),
                        "slowdown low high verdict victim.slowdown victim.low victim.high runs "
                        "reason ruled_out_above");
  }
  std::string text =
      "\n" + paragraph(style,
                       paint(style, Tone::heading, name_of(result.verdict.sensitivity)) + ": ",
                       result.verdict.reason);
  if (!result.slowdown || !result.victim_slowdown) return text;
  Table table("lrl");
  table.add_heading({"beside the hog", "slowdown", "95% interval"});
  table.add(estimate_cells("the command", *result.slowdown));
  table.add(estimate_cells("a streaming loop", *result.victim_slowdown));
  const auto typical = [](const std::vector<double>& seconds) {
    return fmt::format("{} (spread {})", format_seconds(median(seconds)),
                       format_percent(spread(seconds).value_or(0), 1));
  };
  return text + "\n" + table.render(style) + "\n" +
         paragraph(
             style, "",
             fmt::format(
                 "{} pairs of runs on CPU {}{}: {} beside a control that stays in L1, {} "
                 "beside the hog, both on CPU {}.{}",
                 result.control_seconds.size(), format_number_list(result.command_cpus),
                 result.stop_signal ? ", then interrupted" : "", typical(result.control_seconds),
                 typical(result.hog_seconds), format_number_list(result.hog_cpus),
                 result.is_sequential
                     ? " The intervals are widened because the test could stop after any pair."
                     : "")) +
         findings_text(style, result.findings);
}

}  // namespace bytelane
