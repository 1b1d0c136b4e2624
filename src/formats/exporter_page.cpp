#include "formats/exporter_page.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "formats/dcgm_fields.hpp"

namespace bytelane {
namespace {

struct Metric {
  std::string_view name;
  std::map<std::string, std::string_view> labels;  // by lower-case name
  std::optional<double> value;

  [[nodiscard]] std::string_view label(const std::string& key) const {
    return labels.contains(key) ? labels.at(key) : "";
  }
};

// Takes `key="value",` from the front.
bool take_label(std::string_view& rest, Metric& metric) {
  const auto equals = rest.find("=\"");
  if (equals == std::string_view::npos) return false;
  std::size_t end = equals + 2;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return false;
  metric.labels[lower_case(trim(rest.substr(0, equals)))] =
      rest.substr(equals + 2, end - equals - 2);
  rest = trim(rest.substr(end + 1));
  if (rest.starts_with(',')) rest = trim(rest.substr(1));
  return true;
}

std::optional<Metric> parse_metric(std::string_view line) {
  Metric metric{.name = line.substr(0, line.find_first_of("{ \t"))};
  std::string_view rest = trim(line.substr(metric.name.size()));
  if (rest.starts_with('{')) {
    for (rest = trim(rest.substr(1)); !rest.starts_with('}');) {
      if (!take_label(rest, metric)) return std::nullopt;
    }
    rest.remove_prefix(1);
  }
  const auto cells = words(rest);  // the value, and perhaps a timestamp
  if (cells.empty() || cells.size() > 2) return std::nullopt;
  metric.value = parse_double(cells[0]);
  if (!metric.value && cells[0] != "NaN" && !cells[0].ends_with("Inf")) return std::nullopt;
  return metric;
}

}  // namespace

bool ExporterParser::is_own(std::string_view line) {
  return line.starts_with("DCGM_") || line.starts_with("# HELP ") || line.starts_with("# TYPE ");
}

void ExporterParser::add(const PastedLine& line) {
  if (line.text.starts_with('#')) return;
  const auto metric = parse_metric(line.text);
  if (!metric && line.is_last) return;
  if (!metric) throw line.refusal("not a line of a dcgm-exporter page");
  auto field = find_dcgm_field(metric->name);
  if (!field) return;
  const auto gpu = parse_int(metric->label("gpu"));
  if (!gpu && metric->labels.contains("nvswitch")) return;
  if (!gpu || *gpu < 0 || *gpu >= most_gpus) throw line.refusal("no gpu label");
  if (const auto link = parse_int(metric->label("nvlink"));
      link >= 0 && link < most_links_per_gpu) {
    field->link = link;
  }
  if (const auto host = metric->label("hostname"); host_.empty()) {
    host_ = host;
  } else if (!host.empty() && host != host_) {
    throw line.refusal(fmt::format("a second host after '{}'", host_), "give one host's pages");
  }

  // Pod labels come and go between pages; MIG instances repeat their GPU within one.
  const std::string stored = fmt::format("{} {} {}", metric->name, *gpu, field->link.value_or(-1));
  const std::string series = fmt::format("{} {}", stored, metric->label("gpu_i_id"));
  if (log_.moments.empty() || series_.contains(series)) {
    log_.moments.emplace_back();
    series_.clear();
    stored_.clear();
  }
  series_.insert(series);
  if (const auto model = metric->label("modelname"); !model.empty()) log_.gpu_names[*gpu] = model;
  // The exporter ends every line, so a page that does not may be cut within the number.
  const bool is_whole = !line.may_be_cut || metric->value == 0;
  if (stored_.insert(stored).second) {
    store_dcgm_value(log_.moments.back()[*gpu], *field, is_whole ? metric->value : std::nullopt);
  }
}

}  // namespace bytelane
