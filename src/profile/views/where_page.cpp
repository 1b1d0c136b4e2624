#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.hpp"
#include "profile/views/fitting.hpp"
#include "profile/views/phrases.hpp"
#include "profile/views/views.hpp"
#include "views/page/page.hpp"

namespace bytelane::profile {
namespace {

// These bound the page's size, whatever the program's.
constexpr std::size_t most_page_rows = 50;
constexpr std::size_t page_label_columns = 120;
constexpr std::size_t page_text_columns = 1000;
constexpr std::size_t page_source_columns = 240;
constexpr int context_lines = 5;

std::string fitted_html(std::string_view text, std::size_t columns = page_text_columns) {
  return html_text(cut_text(text, columns));
}

std::string rows_left_out(std::size_t rows) {
  if (rows <= most_page_rows) return {};
  return fmt::format("<p class=\"faint\">And {} more, which --json lists.</p>\n",
                     rows - most_page_rows);
}

std::string share_cell(double share) {
  return fmt::format(R"(<td class="share" style="--share:{:.3f}">{}</td>)", share,
                     fitted_html(format_percent(share, 1)));
}

// The parts of the source files that the page shows, and the links into them.
class Listings {
 public:
  explicit Listings(const Report& report) : report_(&report) {
    for (const SiteRow& site : first_rows(report.sites, most_page_rows)) add(site.place);
    for (const ObjectRow& object : first_rows(report.objects, most_page_rows))
      add(object.allocated);
    for (const SiteRow& site : report.sites) {
      if (const auto file = index_of(site.place))
        files_[*file].shares[site.place.line] += site.share;
    }
  }

  [[nodiscard]] std::string link(const SourcePlace& place, const std::string& label) const {
    const auto file = index_of(place);
    if (!file) return fitted_html(label);
    return fmt::format(R"(<a href="#f{}-{}">{}</a>)", *file, place.line, fitted_html(label));
  }

  [[nodiscard]] std::string html() const {
    std::string text = files_.empty() ? "" : "<h2>Source</h2>\n";
    for (std::size_t file = 0; file < files_.size(); ++file) text += file_html(file);
    return text;
  }

 private:
  struct File {
    std::string path;
    std::set<int> lines;
    std::map<int, double> shares;
  };

  void add(const SourcePlace& place) {
    const auto source = report_->sources.find(place.file);
    if (source == report_->sources.end()) return;
    const auto last_line = static_cast<int>(source->second.size());
    if (place.line < 1 || place.line > last_line) return;
    auto file = std::ranges::find(files_, place.file, &File::path);
    if (file == files_.end()) file = files_.insert(file, {.path = place.file});
    for (int line = std::max(1, place.line - context_lines);
         line <= std::min(last_line, place.line + context_lines); ++line)
      file->lines.insert(line);
  }

  // Of the file, if that line of it is shown.
  [[nodiscard]] std::optional<std::size_t> index_of(const SourcePlace& place) const {
    const auto file = std::ranges::find(files_, place.file, &File::path);
    if (file == files_.end() || !file->lines.contains(place.line)) return std::nullopt;
    return static_cast<std::size_t>(file - files_.begin());
  }

  [[nodiscard]] std::string line_html(std::size_t index, int line) const {
    const File& file = files_[index];
    std::string source;
    for (const char letter :
         report_->sources.at(file.path).at(static_cast<std::size_t>(line - 1))) {
      if (letter != '\r') source += letter == '\t' ? "    " : std::string(1, letter);
    }
    const bool is_hot = file.shares.contains(line);
    return fmt::format("<tr id=\"f{}-{}\"{}>{}<td class=\"number faint\">{}</td><td>{}</td></tr>\n",
                       index, line, is_hot ? " class=\"hot\"" : "",
                       is_hot ? share_cell(file.shares.at(line)) : "<td></td>", line,
                       fitted_html(source, page_source_columns));
  }

  [[nodiscard]] std::string file_html(std::size_t index) const {
    const File& file = files_[index];
    std::string text = fmt::format(
        "<h3>{0}</h3>\n<div class=\"listing\" tabindex=\"0\" role=\"region\" aria-label=\"{0}\">"
        "<table>\n",
        fitted_html(file.path));
    for (const int line : file.lines) {
      if (line != *file.lines.begin() && !file.lines.contains(line - 1))
        text += "<tr class=\"faint\"><td></td><td class=\"number\">⋮</td><td></td></tr>\n";
      text += line_html(index, line);
    }
    return text + "</table></div>\n";
  }

  const Report* report_;
  std::vector<File> files_;  // the hottest first
};

std::string objects_html(const Report& report, const Listings& listings) {
  if (report.objects.empty()) return {};
  std::string text =
      "<h2>Data</h2>\n<table class=\"rows\">\n<tr><th class=\"number\">share</th><th>data</th>"
      "<th class=\"number\">size</th><th>access</th></tr>\n";
  for (const ObjectRow& object : first_rows(report.objects, most_page_rows)) {
    text += fmt::format("<tr>{}<td>{}</td><td class=\"number\">{}</td><td>{}</td></tr>\n",
                        share_cell(object.share),
                        listings.link(object.allocated, object_label(object, page_label_columns)),
                        size_label(object), access_label(object.shape, object.is_shared_line));
  }
  return text + "</table>\n" + rows_left_out(report.objects.size());
}

std::string sites_html(const Report& report, const Listings& listings) {
  if (report.sites.empty()) return {};
  std::string text =
      "<h2>Code</h2>\n<table class=\"rows\">\n<tr><th class=\"number\">share</th><th>code</th>"
      "<th>data</th><th>access</th></tr>\n";
  for (const SiteRow& site : first_rows(report.sites, most_page_rows)) {
    std::string data = site.field.empty() ? "" : shortened_name(site.field, page_label_columns);
    if (site.object) {
      data += (data.empty() ? "" : " in ") +
              object_label(report.objects.at(*site.object), page_label_columns);
    }
    text += fmt::format("<tr>{}<td>{}</td><td>{}</td><td>{}</td></tr>\n", share_cell(site.share),
                        listings.link(site.place, code_label(site.place, page_label_columns)),
                        fitted_html(data), access_label(site.shape, site.is_shared_line));
  }
  return text + "</table>\n" + rows_left_out(report.sites.size());
}

Finding fitted(Finding finding) {
  finding.evidence = cut_text(finding.evidence, page_text_columns);
  finding.advice = cut_text(finding.advice, page_text_columns);
  return finding;
}

std::string threads_html(const std::vector<SharingRow>& threads, const Listings& listings) {
  if (threads.empty()) return {};
  std::string text = "<ul>\n";
  for (const SharingRow& row : first_rows(threads, most_page_rows)) {
    text += fmt::format("<li>Thread {} {} at {}</li>\n", row.thread,
                        fitted_html(sharing_label(row, page_label_columns)),
                        listings.link(row.place, code_label(row.place, page_label_columns)));
  }
  return text + "</ul>\n" + rows_left_out(threads.size());
}

std::string diagnoses_html(const Report& report, const Listings& listings) {
  std::string text = report.diagnoses.empty() ? "" : "<h2>What to change</h2>\n";
  for (const Diagnosis& diagnosis : first_rows(report.diagnoses, most_page_rows)) {
    const SiteRow& site = report.sites.at(diagnosis.site);
    std::string heading = fmt::format(
        R"(<p><b>{}</b> <span class="faint">{} · {}</span></p>)",
        listings.link(site.place, code_label(site.place, page_label_columns)),
        fitted_html(format_percent(diagnosis.share)), fitted_html(diagnosis.finding.code));
    if (!site.source_text.empty())
      heading += "<p><code>" + fitted_html(site.source_text, page_source_columns) + "</code></p>";
    text +=
        finding_html(fitted(diagnosis.finding), heading, threads_html(diagnosis.threads, listings));
  }
  return text + rows_left_out(report.diagnoses.size());
}

std::string notes_html(const Report& report) {
  std::string text = report.notes.empty() ? "" : "<h2>Notes</h2>\n";
  for (const Finding& note : first_rows(report.notes, most_page_rows))
    text += finding_html(fitted(note), "<p><b>" + fitted_html(note.where) + "</b></p>");
  return text + rows_left_out(report.notes.size());
}

}  // namespace

std::string where_page(const Report& report) {
  const Listings listings(report);
  const std::string detail = verdict_detail(report);
  return html_of({.title = cut_text(report.subject, page_source_columns),
                  .facts = cut_text(sampling_facts(report), page_text_columns),
                  .verdict = verdict_title(report) +
                             (detail.empty() ? "" : ": " + cut_text(detail, page_text_columns)),
                  .body = objects_html(report, listings) + diagnoses_html(report, listings) +
                          sites_html(report, listings) + listings.html() + notes_html(report)});
}

}  // namespace bytelane::profile
