#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "views/explain/explain_parts.hpp"

namespace bytelane {
namespace {

using model::DramExplanation;
using model::DramResult;

void add_dram_details(Json& json, const DramExplanation& explanation) {
  const DramResult& result = explanation.result;
  json["losses"] = Json::array();
  for (const auto loss : result.losses()) {
    json["losses"].push_back({{"cause", name_of(loss)},
                              {"clocks", result.lost_clocks.at(static_cast<std::size_t>(loss))},
                              {"fraction", result.lost_share(loss)},
                              {"description", meaning_of(loss)}});
  }
  for (const auto& bank : result.banks) {
    Json& row = json["banks"].emplace_back();
    add_location(row, bank.location, model::DramLevel::bank);
    row["requests"] = bank.requests;
    row["row_hits"] = bank.row_hits;
  }
  json["remedies"] = Json::array();
  for (const auto& remedy : explanation.remedies) {
    json["remedies"].push_back({{"code", remedy.code},
                                {"option", remedy.option},
                                {"description", remedy.description},
                                {"requests", remedy.requests},
                                {"utilization", remedy.utilization},
                                {"gain", remedy.gain}});
  }
  json["timeline"] = Json::array();
  for (const auto& command : result.commands) {
    using enum model::DramCommandKind;
    Json row{{"clock", command.clock}, {"command", name_of(command.kind)}};
    auto last = model::DramLevel::rank;
    if (command.kind == precharge) last = model::DramLevel::bank;
    if (command.kind == activate) last = model::DramLevel::row;
    if (command.kind == read || command.kind == write) last = model::DramLevel::column;
    add_location(row, command.location, last);
    json["timeline"].push_back(row);
  }
}

Json dram_model_document(const DramExplanation& explanation) {
  const DramResult& result = explanation.result;
  Json json = model_document("dram-model");
  json["utilization"] = result.utilization();
  json["row_hit_rate"] = result.row_hit_rate();
  json["bytes_per_second"] = result.bytes_per_second();
  json["limited_by"] = result.limited_by();
  json["limit_bytes_per_second"] = result.peak_bytes_per_second;
  add_memory(json, explanation.memory);
  json["queue"] = explanation.controller.queue_depth;
  json["refresh"] = explanation.controller.refresh;
  json["pattern"] = explanation.pattern ? Json(name_of(*explanation.pattern)) : Json();
  json["trace_format"] =
      explanation.trace_format ? Json(name_of(*explanation.trace_format)) : Json();
  json["requests"] = result.requests;
  json["writes"] = result.writes;
  json["wrapped_requests"] = result.wrapped_requests;
  json["clocks"] = result.clocks;
  add_dram_details(json, explanation);
  json["assumptions"] = explanation.assumptions;
  return json;
}

// Tenths of a percent that add up to 100%: what rounding down leaves goes to the largest
// remainders.
std::vector<double> rounded_shares(const std::vector<double>& shares) {
  std::vector<double> tenths(shares.size());
  std::vector<double> remainders(shares.size());
  long left = 1000;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    remainders[at] = std::modf(shares[at] * 1000, &tenths[at]);
    left -= std::lround(tenths[at]);
  }
  for (; left > 0; --left) {
    const auto largest = std::ranges::max_element(remainders);
    tenths.at(static_cast<std::size_t>(largest - remainders.begin())) += 1;
    *largest = -1;
  }
  for (double& value : tenths) value /= 1000;
  return tenths;
}

std::string clocks_table(const Style& style, const DramResult& result) {
  const auto losses = result.losses();
  std::vector<double> shares{result.utilization()};
  for (const auto loss : losses) shares.push_back(result.lost_share(loss));
  shares = rounded_shares(shares);
  Table table("lrll", 2);
  table.add_line({"Where the data bus's clocks went", Tone::heading});
  const auto add = [&](const char* name, double share, const char* meaning, Tone tone) {
    table.add({{name},
               {share == 0 ? "<0.1%" : format_percent(share, 1)},
               {bar(style, share, 0, 16), tone},
               {meaning}});
  };
  add("data", shares[0], "bursts move", Tone::good);
  for (std::size_t at = 0; at < losses.size(); ++at) {
    add(name_of(losses[at]), shares[at + 1], meaning_of(losses[at]), Tone::doubtful);
  }
  return table.render(style);
}

std::string bank_use_table(const Style& style, const DramExplanation& explanation) {
  const auto& banks = explanation.result.banks;
  const model::DramDevice& device = explanation.memory.device();
  const auto busiest =
      static_cast<double>(std::ranges::max(banks, {}, &model::BankUse::requests).requests);
  Table table("ll", 2);
  table.add_line(
      {"Use of each bank, by groups: 9 is the busiest, . has no request", Tone::heading});
  std::string marks;
  std::uint64_t rank_requests = 0;
  for (const auto& [location, requests, row_hits] : banks) {
    const auto ninths = std::lround(9 * static_cast<double>(requests) / busiest);
    marks += requests == 0 ? '.' : static_cast<char>('0' + ninths);
    rank_requests += requests;
    if (location.bank + 1 < device.banks_per_group) continue;
    marks += ' ';
    if (location.group + 1 < device.bank_groups) continue;
    const double share = static_cast<double>(std::exchange(rank_requests, 0)) /
                         static_cast<double>(explanation.result.requests);
    table.add({{fmt::format("channel {} rank {}", location.channel, location.rank)},
               {std::exchange(marks, {}) + " " + format_percent(share)}});
  }
  const auto used =
      std::ranges::count_if(banks, [](const auto& bank) { return bank.requests > 0; });
  return table.render(style) +
         fmt::format("  {} of {} banks in use; the busiest takes {} of the requests.\n", used,
                     banks.size(),
                     format_percent(busiest / static_cast<double>(explanation.result.requests), 1));
}

std::string remedies_table(const Style& style, const DramExplanation& explanation) {
  if (explanation.remedies.empty()) return {};
  const std::uint64_t requests = explanation.remedies.front().requests;
  std::string heading = "Remedies tried";
  if (requests < explanation.result.requests) {
    heading +=
        fmt::format(", on the first {} requests", format_count(static_cast<double>(requests)));
  }
  Table table("lrrl", 2);
  table.add_line({heading, Tone::heading});
  table.add_heading({"", "of peak", "gain", "to repeat it"});
  for (const auto& remedy : explanation.remedies) {
    const bool helps = remedy.gain >= 1.05;
    table.add({{remedy.description, helps ? Tone::plain : Tone::faint},
               {format_percent(remedy.utilization, 1)},
               {fmt::format("{:.2f}x", remedy.gain), helps ? Tone::good : Tone::faint},
               {remedy.option}});
  }
  return "\n" + table.render(style);
}

// This model has no cache, so a stride that is slow from cache conflicts would look harmless.
std::string cache_hint(const Style& style, const DramExplanation& explanation) {
  const auto& pattern = explanation.pattern;
  if (!pattern || pattern->kind != model::PatternKind::stride || pattern->bytes % 128 != 0)
    return {};
  return paragraph(style, "",
                   fmt::format("In a CPU's loop, such a stride is more often slow in the cache, "
                               "which this model leaves out. "
                               "See: bytelane explain cache --stride {}",
                               pattern->bytes));
}

}  // namespace

std::string render(const Style& style, const DramExplanation& explanation) {
  if (style.format != Format::table) {
    return for_programs(style, dram_model_document(explanation),
                        "utilization row_hit_rate bytes_per_second limited_by "
                        "limit_bytes_per_second method device mapping channels ranks queue "
                        "refresh pattern trace_format requests writes clocks");
  }
  const DramResult& result = explanation.result;
  std::string source = explanation.pattern ? name_of(*explanation.pattern) : "";
  if (explanation.trace_format) {
    source = fmt::format("a trace in the {} format", name_of(*explanation.trace_format));
  }
  const std::string setting = fmt::format(
      "{}: {} reads and {} writes on {}, queue {}{}.", source,
      format_count(static_cast<double>(result.requests - result.writes)),
      format_count(static_cast<double>(result.writes)), memory_sentence(explanation.memory),
      explanation.controller.queue_depth, explanation.controller.refresh ? "" : ", no refresh");
  const std::string headline = fmt::format(
      "{} GB/s, {} of the {} GB/s peak, limited by {}",
      format_fixed(result.bytes_per_second() / 1e9, 2), format_percent(result.utilization(), 1),
      format_fixed(result.peak_bytes_per_second / 1e9, 2),
      result.is_near_peak() ? "the data bus" : result.limited_by());
  return model_title(style, headline) +
         paragraph(style, "",
                   setting + " Row hits: " + format_percent(result.row_hit_rate(), 1) + ".") +
         cache_hint(style, explanation) + "\n" + clocks_table(style, result) + "\n" +
         bank_use_table(style, explanation) + timeline_text(style, explanation) +
         remedies_table(style, explanation) + assumptions_text(style, explanation.assumptions);
}

}  // namespace bytelane
