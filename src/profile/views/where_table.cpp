#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/units.hpp"
#include "profile/views/fitting.hpp"
#include "profile/views/phrases.hpp"
#include "profile/views/views.hpp"
#include "views/findings_view.hpp"
#include "views/table.hpp"

namespace bytelane::profile {
namespace {

constexpr std::ptrdiff_t screen_lines = 30;
constexpr std::size_t column_gap = 2;

// How much to show. The defaults are for one screen.
struct ScreenLimits {
  std::size_t objects = 5;
  std::size_t diagnoses = 3;
  std::size_t sites = 4;  // with those of the diagnoses
  std::size_t threads = 4;
  double least_share = 0.01;
};

std::size_t columns_left(const Style& style, std::size_t taken) {
  return style.columns - std::min(style.columns, taken);
}

template <typename Row>
std::span<const Row> leading_rows(const std::vector<Row>& rows, std::size_t most,
                                  double least_share) {
  std::size_t count = 0;
  while (count < std::min(most, rows.size()) && rows[count].share >= least_share) ++count;
  return std::span(rows).first(count);
}

std::string verdict_text(const Style& style, const Report& report) {
  const std::string heading = paint(style, Tone::heading, verdict_title(report));
  const std::string detail = verdict_detail(report);
  return detail.empty() ? heading + "\n" : paragraph(style, heading + ": ", detail);
}

std::string objects_text(const Style& style, std::span<const ObjectRow> objects) {
  if (objects.empty()) return {};
  std::size_t size_columns = display_width("size");
  std::size_t access_columns = 0;
  for (const ObjectRow& object : objects) {
    size_columns = std::max(size_columns, display_width(size_label(object)));
    access_columns =
        std::max(access_columns, display_width(access_label(object.shape, object.is_shared_line)));
  }
  // On a narrow screen the name matters more than the end of the access column.
  constexpr std::size_t least_data_columns = 36;
  const std::size_t both =
      columns_left(style, display_width("share") + size_columns + (3 * column_gap));
  const std::size_t room = std::max(least_data_columns, both - std::min(both, access_columns));
  std::size_t data_columns = 0;
  for (const ObjectRow& object : objects)
    data_columns = std::max(data_columns, display_width(object_label(object, room)));

  Table table("rlrl");
  table.add_heading({"share", "data", "size", access_columns > 0 ? "access" : ""});
  for (const ObjectRow& object : objects) {
    AccessShape shape = object.shape;
    const auto access = [&] { return access_label(shape, object.is_shared_line); };
    if (data_columns + display_width(access()) > both && (shape.pattern || shape.stride_bytes))
      shape.used_bytes_per_line.reset();
    table.add({{format_percent(object.share)},
               {object_label(object, room)},
               {size_label(object)},
               {access()}});
  }
  return "\n" + table.render(style);
}

std::string threads_text(const Style& style, const std::vector<SharingRow>& threads,
                         std::size_t most) {
  Table table("lll", 4);
  for (const SharingRow& row : first_rows(threads, most)) {
    const std::string thread = fmt::format("thread {}", row.thread);
    const std::string place = place_label(row.place);
    const std::size_t taken = 4 + thread.size() + display_width(place) + (2 * column_gap);
    table.add({{thread}, {sharing_label(row, columns_left(style, taken))}, {place}});
  }
  if (threads.size() > most)
    table.add_line({fmt::format("    and {} more", threads.size() - most), Tone::faint});
  return table.render(style);
}

// The source line stands beside its place if it fits there, and below it otherwise.
std::string site_heading(const Style& style, const SiteRow& site, double share) {
  const std::string amount = ", " + format_percent(share);
  const std::string code = code_label(site.place, columns_left(style, amount.size()));
  const std::string heading = paint(style, Tone::heading, code) + amount;
  if (site.source_text.empty()) return heading + "\n";
  const std::string source = cut_text(site.source_text, columns_left(style, 4));
  const bool fits = display_width(heading) + 4 + display_width(source) <= style.columns;
  return fmt::format("{}{}    {}\n", heading, fits ? "" : "\n", source);
}

std::string diagnoses_text(const Style& style, const Report& report,
                           std::span<const Diagnosis> diagnoses, std::size_t most_threads) {
  std::string text;
  const Diagnosis* previous = nullptr;
  for (const Diagnosis& diagnosis : diagnoses) {
    const Finding& finding = diagnosis.finding;
    if (previous == nullptr || previous->site != diagnosis.site)
      text += "\n" + site_heading(style, report.sites.at(diagnosis.site), diagnosis.share);
    text += paragraph(style, "  ", finding.evidence);
    text += threads_text(style, diagnosis.threads, most_threads);
    const bool repeats = previous != nullptr && previous->finding.advice == finding.advice;
    if (!finding.advice.empty())
      text += paragraph(style, "  fix: ", repeats ? "as above" : finding.advice);
    previous = &diagnosis;
  }
  return text;
}

// The top sites that no diagnosis above has shown, a line for each.
std::string other_sites_text(const Style& style, const Report& report,
                             std::span<const Diagnosis> shown, const ScreenLimits& limits) {
  const auto sites = leading_rows(report.sites, limits.sites, limits.least_share);
  const std::size_t room = columns_left(style, display_width("share") + (2 * column_gap));
  const bool has_source =
      std::ranges::any_of(sites, [](const SiteRow& site) { return !site.source_text.empty(); });
  std::vector<std::pair<const SiteRow*, std::string>> rows;
  const std::string heading = shown.empty() ? "code" : "other code";
  std::size_t code_columns = heading.size();
  for (std::size_t at = 0; at < sites.size(); ++at) {
    if (std::ranges::find(shown, at, &Diagnosis::site) != shown.end()) continue;
    rows.emplace_back(&sites[at], code_label(sites[at].place, has_source ? room / 2 : room));
    code_columns = std::max(code_columns, display_width(rows.back().second));
  }
  if (rows.empty()) return {};
  Table table("rll");
  table.add_heading({"share", heading});
  table.widen(1, code_columns);
  for (const auto& [site, code] : rows) {
    const std::string detail = site->source_text.empty()
                                   ? access_label(site->shape, site->is_shared_line)
                                   : site->source_text;
    table.add({{format_percent(site->share)},
               {code},
               {cut_text(detail, room - std::min(room, code_columns))}});
  }
  return "\n" + table.render(style);
}

std::string screen_text(const Style& style, const Report& report, const ScreenLimits& limits) {
  const auto diagnoses = first_rows(report.diagnoses, limits.diagnoses);
  std::string facts = paragraph(style, "", sampling_facts(report));
  facts.pop_back();
  return "\n" + verdict_text(style, report) +
         objects_text(style, leading_rows(report.objects, limits.objects, limits.least_share)) +
         diagnoses_text(style, report, diagnoses, limits.threads) +
         other_sites_text(style, report, diagnoses, limits) + findings_text(style, report.notes) +
         "\n" + paint(style, Tone::faint, facts) + "\n";
}

}  // namespace

std::string render(const Style& style, const Report& report, std::optional<std::size_t> top) {
  if (style.format != Format::table) return where_for_programs(style.format, report, top);
  ScreenLimits limits;
  if (top) {
    return screen_text(style, report,
                       {.objects = *top,
                        .diagnoses = *top,
                        .sites = *top,
                        .threads = std::max(*top, limits.threads),
                        .least_share = 0});
  }
  std::string text = screen_text(style, report, limits);
  while (std::ranges::count(text, '\n') > screen_lines && --limits.diagnoses > 0)
    text = screen_text(style, report, limits);
  return text;
}

}  // namespace bytelane::profile
