#include "views/bottleneck_view.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane {

Cell nearest_path_sentence(const Frame& frame) {
  const auto& nearest = frame.of<Bottleneck>().nearest;
  if (!nearest) return {"Bottleneck unknown: no path has both a rate and a limit.", Tone::heading};
  const Bottleneck::Path& path = *nearest;
  const bool is_at_limit = path.seconds_at_limit > 0;
  const std::string limit = path.has_limit_changed
                                ? "a changing limit"
                                : fmt::format("{:.1f} GB/s", path.limit_bytes_per_second / 1e9);
  const std::string share =
      fmt::format("{}{} of {}{}", path.is_estimate ? "~" : "", format_percent(path.share), limit,
                  path.includes_headers ? " with headers" : "");
  const std::string seconds = format_fixed(is_at_limit ? path.seconds_at_limit : path.seconds, 1);
  std::string extent = fmt::format("at {}, for the last {} s", share, seconds);
  if (frame.is_summary) {
    const std::string time = is_at_limit ? fmt::format("at its limit for {} of {} s", seconds,
                                                       format_fixed(path.seconds, 1))
                                         : fmt::format("below its limit for all {} s", seconds);
    extent = fmt::format("{} (mean {}, peak {})", time, share, format_percent(path.peak_share));
  }
  return {fmt::format("{}: {}, {}.", is_at_limit ? "Bottleneck" : "Nearest its limit",
                      printable(path.name), extent),
          is_at_limit ? Tone::doubtful : Tone::heading};
}

std::string unjudged_paths_sentence(const Frame& frame) {
  const auto& bottleneck = frame.of<Bottleneck>();
  std::vector<std::string> sentences;
  for (const auto& [lead, names] : {std::pair{"Not measured", &bottleneck.not_measured},
                                    {"No known limit", &bottleneck.without_limit},
                                    {"Not in this run", &bottleneck.not_in_run}}) {
    if (!names->empty()) sentences.push_back(fmt::format("{}: {}.", lead, fmt::join(*names, ", ")));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

Json bottleneck_json(const Frame& frame) {
  const auto& [nearest, not_measured, without_limit, not_in_run] = frame.of<Bottleneck>();
  Json json{{"name", nullptr}};
  if (nearest) {
    json = {{"name", nearest->name},
            {"limit_bytes_per_second", nearest->limit_bytes_per_second},
            {"utilization", nearest->share},
            {"peak_utilization", nearest->peak_share},
            {"includes_headers", nearest->includes_headers},
            {"method", nearest->is_estimate ? "estimated" : "counted"},
            {"seconds", nearest->seconds},
            {"seconds_at_limit", nearest->seconds_at_limit}};
  }
  json["not_measured"] = not_measured;
  json["without_limit"] = without_limit;
  json["not_in_run"] = not_in_run;
  return json;
}

std::string bottleneck_line(const Style& style, const Frame& frame) {
  if (!frame.has<Bottleneck>()) return {};
  const auto [text, tone] = nearest_path_sentence(frame);
  const std::string unjudged = unjudged_paths_sentence(frame);
  return paint(style, tone, text) + (unjudged.empty() ? "" : " ") + unjudged + "\n";
}

}  // namespace bytelane
