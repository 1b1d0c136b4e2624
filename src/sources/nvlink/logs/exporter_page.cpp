#include "sources/nvlink/logs/exporter_page.hpp"

#include "base/text.hpp"

namespace bytelane {
namespace {

using MetricLabels = std::map<std::string, std::string_view>;  // by lower-case name

// Takes `key="value",` from the front.
bool take_label(std::string_view& rest, MetricLabels& labels) {
  const auto equals = rest.find("=\"");
  if (equals == std::string_view::npos) return false;
  std::size_t end = equals + 2;
  while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
  if (end >= rest.size()) return false;
  labels[lower_case(trim(rest.substr(0, equals)))] = rest.substr(equals + 2, end - equals - 2);
  rest = trim(rest.substr(end + 1));
  if (rest.starts_with(',')) rest = trim(rest.substr(1));
  return true;
}

std::string_view metric_name_of(std::string_view line) {
  return line.substr(0, line.find_first_of("{ \t"));
}

// "# HELP name ..." or "# TYPE name ..."
std::optional<std::string_view> described_metric(std::string_view line) {
  if (!line.starts_with('#')) return std::nullopt;
  const auto cells = words(line);
  if (cells.size() < 3 || (cells[1] != "HELP" && cells[1] != "TYPE")) return std::nullopt;
  return cells[2];
}

}  // namespace

struct ExporterParser::Metric {
  std::string_view name;
  MetricLabels labels;
  std::string_view series;  // the name and the labels, as written
  std::string_view value;

  [[nodiscard]] std::string_view label(const std::string& key) const {
    return labels.contains(key) ? labels.at(key) : "";
  }
  [[nodiscard]] std::string share() const {
    return fmt::format("{} {}", label("gpu_i_id"), label("vgpu"));
  }
};

std::optional<ExporterParser::Metric> ExporterParser::parse_metric(std::string_view line) {
  Metric metric{.name = metric_name_of(line)};
  std::string_view rest = trim(line.substr(metric.name.size()));
  if (rest.starts_with('{')) {
    for (rest = trim(rest.substr(1)); !rest.starts_with('}');) {
      if (!take_label(rest, metric.labels)) return std::nullopt;
    }
    rest.remove_prefix(1);
  }
  metric.series = trim(line.substr(0, line.size() - rest.size()));
  const auto cells = words(rest);  // the value, and perhaps a timestamp
  if (cells.empty() || cells.size() > 2) return std::nullopt;
  metric.value = cells[0];
  if (!parse_double(cells[0]) && cells[0] != "NaN" && !cells[0].ends_with("Inf"))
    return std::nullopt;
  return metric;
}

bool ExporterParser::is_own(std::string_view line) {
  const std::string_view name = metric_name_of(line);
  if (name.starts_with("DCGM_") && trim(line.substr(name.size())).starts_with('{')) return true;
  // A page also has the exporter's own metrics, such as go_goroutines.
  return described_metric(line) || (contains(name, "_") && parse_metric(line));
}

void ExporterParser::check_host(const PastedLine& line, std::string_view host) {
  if (host_.empty()) {
    host_ = host;
  } else if (!host.empty() && host != host_) {
    throw line.refusal(fmt::format("a second host after '{}'", host_), "give one host's pages");
  }
}

// For pages whose comments were filtered out. Labels come and go between pages, but on one page a
// metric's lines stand together, and those that repeat a GPU for its pods repeat its value.
bool ExporterParser::is_of_next_page(const Metric& metric, const Figure& known) const {
  if (known.series.contains(std::string(metric.series))) return true;
  const bool stands_apart = known.group != group_;
  const bool differs = known.value != metric.value;
  if (!known.shares.contains(metric.share())) return stands_apart && differs;
  return stands_apart || (differs && !has_comments_);
}

void ExporterParser::add(const PastedLine& line) {
  if (const auto name = described_metric(line.text)) {
    has_comments_ = true;
    // A metric is described once on a page, above its lines.
    const auto first = figures_.lower_bound({std::string(*name), 0, std::nullopt});
    if (first != figures_.end() && std::get<std::string>(first->first) == *name) figures_.clear();
    return;
  }
  const auto metric = parse_metric(line.text);
  if (!metric && line.is_last) return;
  if (!metric) throw line.refusal("not a line of a dcgm-exporter page");
  auto field =
      metric->name.starts_with("DCGM_") ? find_dcgm_field(line, metric->name) : std::nullopt;
  if (!field) return;
  if (!is_digits(metric->label("gpu"))) {
    if (metric->labels.contains("nvswitch")) return;
    throw line.refusal("no gpu label");
  }
  const int gpu = gpu_number(line, metric->label("gpu"));
  if (const auto link = metric->label("nvlink"); is_digits(link))
    field->link = link_number(line, link);
  check_host(line, metric->label("hostname"));
  if (const auto model = metric->label("modelname"); !model.empty()) log_.gpu_names[gpu] = model;

  if (metric->name != group_name_) ++group_;
  group_name_ = metric->name;
  const FigureKey key{metric->name, gpu, field->link};
  if (const auto known = figures_.find(key);
      known != figures_.end() && is_of_next_page(*metric, known->second)) {
    figures_.clear();
  }
  if (figures_.empty()) log_.moments.emplace_back();
  const auto [figure, is_new] =
      figures_.try_emplace(key, Figure{.group = group_, .value = std::string(metric->value)});
  figure->second.series.emplace(metric->series);
  figure->second.shares.insert(metric->share());
  // The exporter ends every line with a newline, so without one the number may be truncated. An
  // error count is kept anyway: too low is better than none.
  const bool is_usable = !line.may_be_cut || parse_double(metric->value) == 0 ||
                         field->kind == DcgmField::Kind::errors;
  if (is_new) values_.store(log_.moments.back(), gpu, *field, is_usable ? metric->value : "");
}

}  // namespace bytelane
