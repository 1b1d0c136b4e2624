#include "profile/report/build_report.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "profile/report/advice.hpp"
#include "profile/report/object_rows.hpp"
#include "profile/report/verdict.hpp"

namespace bytelane::profile {
namespace {

constexpr double least_object_share = 0.01;
constexpr double least_site_share = 0.003;
constexpr double least_diagnosed_share = 0.05;
constexpr std::size_t most_named_waits = 3000;
constexpr std::size_t most_sites = 100;

// The waits of one source line for one object. The longest wait supplies the access pattern and the
// names.
struct Site {
  SiteRow row;
  const Wait* longest = nullptr;
  DataNames names;
};

std::vector<const Wait*> longest_waits(const Evidence& evidence) {
  std::vector<const Wait*> waits;
  for (const Wait& wait : evidence.waits) {
    if (!wait.stack.empty() && wait.share > 0) waits.push_back(&wait);
  }
  std::ranges::sort(waits, {}, [](const Wait* wait) { return std::pair(-wait->share, wait); });
  waits.resize(std::min(waits.size(), most_named_waits));
  return waits;
}

std::optional<std::size_t> row_of(const ObjectRows& objects, const Wait& wait) {
  return wait.object ? objects.row_of.at(*wait.object) : std::nullopt;
}

std::vector<Site> sites_of(std::span<const Wait* const> waits, const ObjectRows& objects,
                           double least_share) {
  std::map<std::tuple<SourcePlace, std::optional<std::size_t>, bool>, std::size_t> positions;
  std::vector<Site> sites;
  for (const Wait* wait : waits) {
    const SourcePlace place = source_place_of(own_place(wait->stack));
    SourcePlace line = place;
    if (line.line != 0) line.offset.reset();
    const auto [entry, is_new] =
        positions.try_emplace({line, row_of(objects, *wait), wait->is_shared_line}, sites.size());
    if (is_new) {
      sites.push_back({SiteRow{.place = place,
                               .object = row_of(objects, *wait),
                               .shape = wait->shape,
                               .writes = wait->writes,
                               .is_shared_line = wait->is_shared_line},
                       wait});
    }
    sites[entry->second].row.share += wait->share;
  }
  std::ranges::sort(sites, {},
                    [](const Site& site) { return std::pair(-site.row.share, site.longest); });
  // Each object keeps its top site, however small that site's share.
  std::set<std::optional<std::size_t>> objects_seen;
  std::vector<Site> kept;
  for (const Site& site : sites) {
    const bool is_first = objects_seen.insert(site.row.object).second && site.row.object;
    if (is_first || (site.row.share >= least_share && kept.size() < most_sites))
      kept.push_back(site);
  }
  return kept;
}

std::string commonest(const std::vector<std::string>& fields) {
  for (const std::string& field : fields) {
    if (std::cmp_greater(2 * std::ranges::count(fields, field), fields.size())) return field;
  }
  return {};
}

void name_site(Site& site, const Evidence& evidence, Report& report) {
  const Wait& wait = *site.longest;
  const SourcePlace& place = site.row.place;
  if (place.line > 0) {
    if (!report.sources.contains(place.file)) {
      if (auto lines = source_lines(place.file)) report.sources[place.file] = std::move(*lines);
    }
    const auto lines = report.sources.find(place.file);
    if (lines != report.sources.end() && std::cmp_less_equal(place.line, lines->second.size())) {
      site.row.source_text = trim(lines->second[static_cast<std::size_t>(place.line - 1)]);
    }
  }
  if (!wait.object || !site.row.object) return;
  DataClues clues = clues_about(evidence.objects.at(*wait.object));
  clues.accessed_at = wait.stack;
  clues.stride_bytes = wait.shape.stride_bytes;
  clues.touches = wait.touches;
  site.names = name_data(clues);
  site.row.field = commonest(site.names.fields);

  ObjectRow& object = report.objects.at(*site.row.object);
  // One access does not give the type of a whole heap or stack.
  const bool is_one_thing = clues.global || !clues.allocated_at.empty();
  if (object.type.empty() && is_one_thing) object.type = site.names.type;
  if (!object.shape.pattern && !object.is_shared_line) {
    object.shape = site.row.shape;
    object.is_shared_line = site.row.is_shared_line;
  }
}

std::string where_of(const SourcePlace& place) {
  if (place.line > 0) return fmt::format("{}:{}", place.file, place.line);
  if (place.offset) return fmt::format("{}+{:#x}", place.library, *place.offset);
  return "generated code";
}

// One diagnosis for each function, object and access pattern.
void diagnose_misses(std::span<const Site> sites, Report& report) {
  std::map<std::tuple<std::size_t, std::string, std::string>, Diagnosis> found;
  for (std::size_t at = 0; at < sites.size(); ++at) {
    const SiteRow& site = sites[at].row;
    if (!site.object || site.is_shared_line) continue;
    auto finding = advise_on_misses(site, report.objects.at(*site.object), sites[at].names);
    if (!finding) continue;
    finding->where = where_of(site.place);
    found.try_emplace({*site.object, site.place.function, finding->code}, Diagnosis{*finding, at})
        .first->second.share += site.share;
  }
  double largest_share = 0;
  for (const auto& [key, diagnosis] : found)
    largest_share = std::max(largest_share, diagnosis.share);
  for (const auto& [key, diagnosis] : found) {
    if (diagnosis.share >= std::min(least_diagnosed_share, largest_share))
      report.diagnoses.push_back(diagnosis);
  }
}

std::vector<SharingRow> threads_of(const SharedLine& line, const Evidence& evidence) {
  constexpr std::size_t most_threads = 16;
  std::vector<SharingRow> rows;
  for (const LineUser& user : line.users) {
    if (rows.size() == most_threads) break;
    DataClues clues = clues_about(evidence.objects.at(user.object));
    clues.accessed_at = user.stack;
    clues.touches = {user.touch};
    rows.push_back({user.thread, commonest(name_data(clues).fields), user.touch.offset,
                    user.touch.bytes, user.writes, source_place_of(own_place(user.stack))});
  }
  std::ranges::sort(rows, {},
                    [](const SharingRow& row) { return std::pair(row.offset_bytes, row.thread); });
  return rows;
}

// One diagnosis for each object and kind of sharing (true or false), shown by its busiest cache
// line.
void diagnose_sharing(const Evidence& evidence, const ObjectRows& objects, Report& report) {
  std::vector<const SharedLine*> lines;
  lines.reserve(evidence.shared_lines.size());
  for (const SharedLine& line : evidence.shared_lines) lines.push_back(&line);
  std::ranges::sort(lines, std::greater(), &SharedLine::share);
  std::map<std::pair<std::size_t, bool>, Diagnosis> found;
  for (const SharedLine* line : lines) {
    const auto site = std::ranges::find_if(report.sites, [&](const SiteRow& row) {
      return row.is_shared_line && row.object &&
             std::ranges::any_of(line->users, [&](const LineUser& user) {
               return objects.row_of.at(user.object) == row.object;
             });
    });
    if (site == report.sites.end()) continue;
    const auto [entry, is_new] =
        found.try_emplace({site->object.value_or(0), line->is_false_sharing});
    Diagnosis& diagnosis = entry->second;
    diagnosis.share += line->share;
    if (!is_new) continue;
    diagnosis.site = static_cast<std::size_t>(site - report.sites.begin());
    diagnosis.threads = threads_of(*line, evidence);
    diagnosis.finding = advise_on_sharing(line->is_false_sharing, diagnosis.threads);
    diagnosis.finding.where = where_of(site->place);
  }
  for (const auto& [key, diagnosis] : found) {
    if (diagnosis.share >= least_diagnosed_share) report.diagnoses.push_back(diagnosis);
  }
}

std::vector<FoldedStack> stacks_of(std::span<const Wait* const> waits, const ObjectRows& objects) {
  std::vector<FoldedStack> stacks;
  for (const Wait* wait : waits) {
    FoldedStack folded{.object = row_of(objects, *wait), .share = wait->share};
    for (const CodePlace& frame : expand(wait->stack)) {
      SourcePlace place = source_place_of(frame);
      place.line = 0;
      place.library.erase(0, place.library.rfind('/') + 1);
      // All of a nameless function is one frame.
      if (const Binary* binary = frame.location.binary; binary != nullptr) {
        if (const auto range = binary->function_at(frame.location.address))
          place.offset = range->start;
      }
      folded.functions.insert(folded.functions.begin(),
                              place.function.empty() ? where_of(place) : place.function);
    }
    stacks.push_back(std::move(folded));
  }
  return stacks;
}

void note_missing_names(Report& report) {
  if (report.sites.empty()) return;
  const SourcePlace& place = report.sites.front().place;
  if (place.line > 0 || !place.library.starts_with('/')) return;
  const bool is_installed = place.library.starts_with("/usr/") || place.library.starts_with("/lib");
  report.notes.push_back(
      {"no_debug_info", Severity::note, std::string(file_name_of(place.library)),
       place.function.empty() ? "has no symbols, so its code is shown by offset"
                              : "has no line table, so its code is shown by function",
       is_installed ? "for lines and fields, install its debug symbols (a -dbgsym or -debuginfo "
                      "package), or build it with -g"
                    : "for lines and fields, build it with -g, and do not strip it"});
}

void note_unseen_time(const Evidence& evidence, Report& report) {
  const double cpu_seconds = evidence.cpu_seconds.value_or(0);
  const double kernel_seconds = evidence.kernel_seconds.value_or(0);
  if (kernel_seconds < 0.1 || kernel_seconds < 0.3 * cpu_seconds) return;
  report.notes.push_back(
      {"kernel_time", Severity::note, "the kernel",
       fmt::format("it took {} of the CPU time, and memory waits inside it are not measured",
                   format_percent(kernel_seconds / cpu_seconds)),
       "'bytelane stat -- COMMAND' shows whether page faults are the cause"});
}

void add_blame(const Evidence& evidence, Report& report) {
  const bool keeps_all = !evidence.cpu_seconds;
  const ObjectRows objects = object_rows_of(evidence, keeps_all ? 0 : least_object_share);
  report.objects = objects.rows;
  const std::vector<const Wait*> waits = longest_waits(evidence);
  std::vector<Site> sites = sites_of(waits, objects, keeps_all ? 0 : least_site_share);
  for (Site& site : sites) {
    name_site(site, evidence, report);
    report.sites.push_back(site.row);
  }
  diagnose_misses(sites, report);
  diagnose_sharing(evidence, objects, report);
  std::ranges::sort(report.diagnoses, {},
                    [](const Diagnosis& one) { return std::pair(-one.share, one.site); });
  report.stacks = stacks_of(waits, objects);
  note_missing_names(report);
}

// Sharing is reported even in a program that is not memory-bound: threads that contend for a line
// lose more time, asleep or in the kernel, than the samples show.
Evidence only_sharing(Evidence evidence) {
  std::erase_if(evidence.waits, [](const Wait& wait) { return !wait.is_shared_line; });
  double share = 0;
  for (const Wait& wait : evidence.waits) share += wait.share;
  if (share < least_diagnosed_share) evidence.waits.clear();
  return evidence;
}

}  // namespace

Report build_report(const Evidence& evidence, std::string subject) {
  Report report{.sampler = evidence.sampler,
                .subject = std::move(subject),
                .seconds = evidence.seconds,
                .cpu_seconds = evidence.cpu_seconds,
                .kernel_seconds = evidence.kernel_seconds,
                .samples = evidence.samples,
                .notes = evidence.notes,
                .bursts = evidence.bursts};
  judge(evidence, report);
  if (!evidence.cpu_seconds || (report.memory_share >= memory_bound_share / 2 &&
                                report.verdict != MemoryVerdict::not_memory_bound)) {
    add_blame(evidence, report);
  } else if (report.memory_share) {
    add_blame(only_sharing(evidence), report);
  }
  note_unseen_time(evidence, report);
  return report;
}

}  // namespace bytelane::profile
