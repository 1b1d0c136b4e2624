#include "views/figures.hpp"

#include "base/units.hpp"

namespace bytelane {

void add_figure(Json& row, const char* key, const Figure& figure) {
  row[key] = figure.median;
  row["spread"] = or_null(figure.spread);
  row["disturbed"] = !figure.disturbance.empty();
  if (!figure.disturbance.empty()) row["disturbance"] = figure.disturbance;
  if (figure.counted_bytes_per_second) {
    row["counted_bytes_per_second"] = *figure.counted_bytes_per_second;
  }
}

Json experiment_document(std::string_view type, const Experiment& experiment) {
  Json json = document(type);
  json["results"] = Json::array();
  json["interrupted"] = experiment.interrupted;
  json["findings"] = findings_json(experiment.findings);
  return json;
}

std::string for_programs(const Style& style, const Json& document, std::string_view columns) {
  if (style.format == Format::json) return json_line(document);
  return csv_heading(columns) + csv_rows(columns, document["results"], document);
}

Cell spread_cell(const Figure& figure) {
  const std::string text = figure.spread ? format_percent(*figure.spread, 1) : "-";
  return figure.disturbance.empty() ? Cell{text + " ", Tone::faint}
                                    : Cell{text + "!", Tone::doubtful};
}

Cell rate_cell(const std::optional<double>& bytes_per_second) {
  return {bytes_per_second ? format_fixed(*bytes_per_second / 1e9, 2) : "-"};
}

Cell status_cell(Status status) {
  static constexpr std::array tones{Tone::good, Tone::doubtful, Tone::faint,
                                    Tone::bad,  Tone::faint,    Tone::doubtful};
  return {name_of(status), tones.at(static_cast<std::size_t>(status))};
}

std::string format_nanoseconds(double nanoseconds) {
  return format_fixed(nanoseconds, nanoseconds < 10 ? 2 : 1);
}

std::string huge_page_sentence(const std::optional<double>& fraction) {
  if (!fraction) return "The kernel does not say whether huge pages were granted.";
  if (*fraction == 0) return "No huge pages were granted, so page walks are part of these figures.";
  return fmt::format("Huge pages were granted for {} of the memory.", format_percent(*fraction));
}

std::string title(const Style& style, const std::string& text) {
  return paint(style, Tone::heading, text) + "\n\n";
}

}  // namespace bytelane
