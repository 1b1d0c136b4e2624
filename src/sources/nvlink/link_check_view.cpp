#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "sources/nvlink/link_views.hpp"
#include "views/cells.hpp"
#include "views/table.hpp"

namespace bytelane {
namespace {

constexpr std::string_view link_check_columns =
    "gpu link direction bytes uncertain_bytes reference_bytes ratio verdict";

const char* verdict_name(LinkCheck::Verdict verdict) {
  static constexpr std::array names{"PASS", "FAIL", "NO TRAFFIC", "NOT MEASURED"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::optional<double> ratio_to_reference(const LinkCheck& check) {
  if (!check.bytes || !check.reference_bytes || *check.reference_bytes == 0) return std::nullopt;
  return *check.bytes / *check.reference_bytes;
}

bool may_fail_by_timing(const LinkCheck& check) {
  return check.verdict == LinkCheck::Verdict::fail &&
         std::abs(check.bytes.value_or(0) - check.reference_bytes.value_or(0)) <=
             check.uncertain_bytes;
}

std::string link_checks_text(const Style& style, const LinkVerification& verification) {
  Table table("rrlrrrl");
  table.add_heading({"GPU", "link", "", "our GB", "nvidia-smi's", "ratio", ""});
  for (const LinkCheck& check : verification.checks) {
    const bool failed = check.verdict == LinkCheck::Verdict::fail;
    if (check.link && !failed) continue;
    const auto ratio = ratio_to_reference(check);
    table.add({{std::to_string(check.gpu)},
               {check.link ? std::to_string(*check.link) : "all"},
               {check.is_tx ? "TX" : "RX"},
               rate_cell(check.bytes),
               rate_cell(check.reference_bytes),
               {ratio ? format_fixed(*ratio, 3) : "-"},
               {verdict_name(check.verdict), failed ? Tone::bad : Tone::plain}});
  }
  std::string text =
      title(style,
            fmt::format(
                "Payload over {}, which must agree within {}; only links that fail are listed",
                format_seconds(verification.seconds), format_percent(link_check_tolerance))) +
      table.render(style);
  if (std::ranges::any_of(verification.checks, may_fail_by_timing)) {
    text += "\n" + paragraph(style, "note: ",
                             "what moved while nvidia-smi itself ran could explain the difference; "
                             "try a longer --duration");
  }
  return text;
}

}  // namespace

std::string render(const Style& style, const LinkVerification& verification) {
  if (style.format == Format::table) return link_checks_text(style, verification);
  Json json = document("nvlink-verify");
  json["seconds"] = verification.seconds;
  json["tolerance"] = link_check_tolerance;
  json["checks"] = Json::array();
  for (const LinkCheck& check : verification.checks) {
    json["checks"].push_back(
        {{"gpu", check.gpu},
         {"link", or_null(check.link)},
         {"direction", check.is_tx ? "tx" : "rx"},
         {"bytes", whole_or_null(check.bytes)},
         {"uncertain_bytes", check.bytes ? whole_or_null(check.uncertain_bytes) : Json()},
         {"reference_bytes", whole_or_null(check.reference_bytes)},
         {"ratio", or_null(ratio_to_reference(check))},
         {"verdict", verdict_name(check.verdict)}});
  }
  return for_programs(style, json, link_check_columns, "checks");
}

}  // namespace bytelane
