#include "profile/report/advice.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane::profile {
namespace {

// Without types, a longer step than this is more likely a row than a record.
constexpr std::uint64_t longest_record_bytes = 512;

Finding finding(const char* code, std::string evidence, std::string advice) {
  return {code, Severity::warning, "", std::move(evidence), std::move(advice)};
}

std::string member_of(const std::string& field) {
  const std::size_t scope = field.rfind("::");
  return scope == std::string::npos ? field : field.substr(scope + 2);
}

bool has_many_blocks(const ObjectRow& object) { return object.allocations > 100; }

const char* verb_of(const SiteRow& site) { return site.writes ? "Writes" : "Reads"; }

std::string use_of_line(const AccessShape& shape) {
  if (!shape.used_bytes_per_line) return "only a part of each cache line";
  return fmt::format("{:.0f} of the {} bytes of each cache line", *shape.used_bytes_per_line,
                     line_bytes);
}

Finding sparse_lines(const SiteRow& site, std::uint64_t stride_bytes) {
  const auto used = site.shape.used_bytes_per_line;
  const std::string gain =
      used ? fmt::format("; this loop would fetch {} as much", format_percent(*used / line_bytes))
           : "";
  if (site.field.empty()) {
    return finding("sparse_lines",
                   fmt::format("Steps {} bytes at a time, and uses {}.", stride_bytes,
                               use_of_line(site.shape)),
                   "keep the values that this loop uses in an array of their own" + gain);
  }
  return finding("sparse_lines",
                 fmt::format("{} {} in each {}-byte record, and uses {}.", verb_of(site),
                             site.field, stride_bytes, use_of_line(site.shape)),
                 fmt::format("keep {}, and any other field that this loop uses, in an array of its "
                             "own{}",
                             member_of(site.field), gain));
}

Finding strided_walk(const SiteRow& site, std::uint64_t stride_bytes) {
  return finding(
      "strided_walk",
      fmt::format("Jumps {} at each step{}, and uses {}.", format_size(stride_bytes),
                  stride_bytes >= 4096 ? ", to another page every time" : "",
                  use_of_line(site.shape)),
      "swap the loops, so that the inner one walks along a row; if both orders are needed, work in "
      "tiles that fit the cache, or transpose the data once");
}

Finding pointer_chase(const SiteRow& site, const ObjectRow& object) {
  const bool is_tree = contains(object.type, "std::map<") || contains(object.type, "std::set<");
  const char* layout = "lay the items out in the order in which they are visited";
  if (has_many_blocks(object)) {
    layout = is_tree ? "use a sorted array, a B-tree or a flat hash table in place of the tree"
                     : "keep the items in one array, in the order in which they are visited";
  }
  return finding(
      "pointer_chase",
      fmt::format("Each address comes from the load before it{}, so the misses are "
                  "served one at a time.",
                  site.field.empty() ? "" : " (it waits at " + site.field + ")"),
      fmt::format("{}; or follow several chains at once, so that their misses overlap", layout));
}

Finding random_access(const SiteRow& site, const ObjectRow& object) {
  const std::string data = object.bytes ? format_size(*object.bytes) : "the data";
  const char* last_resort =
      has_many_blocks(object)
          ? "store the items in one array, instead of allocating each one"
          : "put the table on huge pages (madvise MADV_HUGEPAGE), or make it smaller";
  return finding(
      "random_access",
      fmt::format("{} at scattered addresses in {}, in an order that the prefetcher cannot follow.",
                  verb_of(site), data),
      fmt::format("work in batches, and prefetch each item a few iterations before it is used "
                  "(__builtin_prefetch); or sort the accesses by address; or {}",
                  last_resort));
}

Finding streaming(const SiteRow& site) {
  return finding(
      "streaming",
      fmt::format("{} the data in order, faster than memory can deliver it.", verb_of(site)),
      "move fewer bytes: merge the passes over this data into one, work on blocks that "
      "fit the cache, or use a smaller type");
}

}  // namespace

std::optional<Finding> advise_on_misses(const SiteRow& site, const ObjectRow& object,
                                        const DataNames& names) {
  if (site.shape.pattern == Pattern::chase) return pointer_chase(site, object);
  if (site.shape.pattern == Pattern::irregular) return random_access(site, object);
  if (site.shape.pattern == Pattern::sequential) return streaming(site);
  if (!site.shape.stride_bytes) return std::nullopt;
  const auto stride_bytes = magnitude(*site.shape.stride_bytes);
  // A vectorised loop takes a few records at each step.
  constexpr std::uint64_t most_lanes = 16;
  const std::uint64_t record_bytes = names.has_fields ? names.element_bytes.value_or(0) : 0;
  if (record_bytes > 0 && stride_bytes % record_bytes == 0 &&
      stride_bytes <= most_lanes * record_bytes) {
    return sparse_lines(site, record_bytes);
  }
  return stride_bytes <= longest_record_bytes ? sparse_lines(site, stride_bytes)
                                              : strided_walk(site, stride_bytes);
}

Finding advise_on_sharing(bool is_false_sharing, std::span<const SharingRow> threads) {
  std::set<int> ids;
  std::set<std::string> fields;
  for (const SharingRow& row : threads) {
    ids.insert(row.thread);
    if (!row.field.empty() && fields.size() < 4) fields.insert(row.field);
  }
  const std::string who = ids.size() > 1 ? format_quantity(ids.size(), "thread") : "Threads";
  const std::string named = fields.empty() ? "" : fmt::format(" ({})", fmt::join(fields, ", "));
  if (is_false_sharing) {
    return finding("false_sharing",
                   fmt::format("{} use different bytes of one cache line{}, and each write takes "
                               "the line from the others.",
                               who, named),
                   "give each thread's data a cache line of its own: alignas(64) on the field or "
                   "the element, or work in a local variable and store it once");
  }
  return finding(
      "contended_line",
      fmt::format("{} use the same bytes{}, and each write takes their cache line from "
                  "the others. Padding would not help.",
                  who, named),
      "write it less often: let each thread work on a copy of its own and combine them at "
      "the end, update in batches, or split the lock or counter into several");
}

}  // namespace bytelane::profile
