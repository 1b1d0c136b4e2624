#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "views/findings_view.hpp"
#include "views/reports/figures.hpp"
#include "views/reports/reports.hpp"

namespace bytelane {
namespace {

// The highest point of each slice of the spectrum.
Spectrum thinned(const Spectrum& spectrum, std::size_t slices) {
  Spectrum highest(std::min(slices, spectrum.size()));
  for (std::size_t index = 0; index < spectrum.size(); ++index) {
    SpectrumPoint& slice = highest[index * highest.size() / spectrum.size()];
    if (spectrum[index].prominence >= slice.prominence) slice = spectrum[index];
  }
  return highest;
}

std::string spectrum_picture(const Style& style, const Spectrum& spectrum) {
  constexpr int height = 8;
  constexpr std::size_t label_every = 12;
  const Spectrum columns = thinned(spectrum, 72);
  const double top =
      std::max(10.0, std::ranges::max(columns, {}, &SpectrumPoint::prominence).prominence);
  std::string picture;
  for (int line = height; line >= 1; --line) {
    const double least = std::pow(top, (line - 1.0) / (height - 0.5));
    std::string marks;
    for (const auto& column : columns) {
      marks += column.prominence >= least ? bar(style, 1, 0, 1) : " ";
    }
    marks.erase(marks.find_last_not_of(' ') + 1);
    picture +=
        fmt::format("{:>5.{}f}x |{}\n", least, least < 10 ? 1 : 0, paint(style, Tone::good, marks));
  }
  std::string axis = "       +";
  std::string labels = "   kHz  ";
  for (std::size_t column = 0; column < columns.size(); column += label_every) {
    axis += fmt::format("{:-<{}}", "+", label_every);
    labels += fmt::format(
        "{:<{}.0f}", spectrum[column * spectrum.size() / columns.size()].hertz / 1e3, label_every);
  }
  labels.erase(labels.find_last_not_of(' ') + 1);
  return picture + axis + "\n" + labels + "\n";
}

Json refresh_document(const RefreshResult& result) {
  Json json = document("refresh");
  if (result.period_seconds) {
    add_figure(json, "period_seconds", *result.period_seconds);
  } else {
    json["period_seconds"] = nullptr;
    json["unavailable"] = result.unavailable;
  }
  json["confidence"] = or_null(result.confidence);
  json["peaks"] = json["spectrum"] = Json::array();
  for (const auto& [point, harmonic] : result.peaks) {
    json["peaks"].push_back({{"hertz", point.hertz},
                             {"period_seconds", 1 / point.hertz},
                             {"prominence", point.prominence},
                             {"harmonic", or_null(harmonic)}});
  }
  for (const auto& point : thinned(result.spectrum, 256)) {
    json["spectrum"].push_back({{"hertz", point.hertz}, {"prominence", point.prominence}});
  }
  json["interrupted"] = result.interrupted;
  json["machine"] = machine_json(result.machine);
  json["findings"] = findings_json(result.findings);
  return json;
}

std::string role_of(const RefreshPeak& peak) {
  if (!peak.harmonic) return "unrelated";
  return *peak.harmonic == 1 ? "fundamental" : fmt::format("harmonic {}", *peak.harmonic);
}

}  // namespace

std::string render(const Style& style, const RefreshResult& result) {
  if (style.format != Format::table) {
    return for_programs(style, refresh_document(result),
                        "period_seconds spread disturbed confidence unavailable");
  }
  std::string text = title(
      style, "Spectrum of the stalls in a loop that reads one line from DRAM, relative to noise");
  if (!result.spectrum.empty()) text += spectrum_picture(style, result.spectrum) + "\n";
  if (!result.period_seconds) {
    return text + paragraph(style, "DRAM refresh: ", result.unavailable) +
           findings_text(style, result.findings);
  }
  Table table("rrrl");
  table.add_heading({"kHz", "period", "over noise"});
  for (const auto& peak : result.peaks) {
    table.add({{fmt::format("{:.1f}", peak.point.hertz / 1e3)},
               {fmt::format("{:.3f} us", 1e6 / peak.point.hertz)},
               {fmt::format("{:.0f}x", peak.point.prominence)},
               {role_of(peak)}});
  }
  return text + table.render(style) + "\n" +
         paragraph(style, "DRAM refresh: ",
                   fmt::format("every {} (spread {}), found in {} of the captures.",
                               format_seconds(result.period_seconds->median),
                               format_percent(result.period_seconds->spread.value_or(0), 2),
                               format_percent(result.confidence.value_or(0)))) +
         findings_text(style, result.findings);
}

}  // namespace bytelane
