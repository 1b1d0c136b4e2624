#include "formats/smi_nvlink.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace bytelane {
namespace {

// The 3 of "Link 3: ...".
std::optional<int> numbered(std::string_view line, std::string_view label, int limit) {
  const auto colon = line.find(':');
  if (!line.starts_with(label) || colon == std::string_view::npos) return std::nullopt;
  const auto number = parse_int(line.substr(label.size(), colon - label.size()));
  return number >= 0 && number < limit ? number : std::nullopt;
}

bool could_be_cut_from_own(std::string_view line) {
  return std::ranges::any_of(std::array<std::string_view, 2>{"Link", "GPU"}, [&](auto start) {
    return line.starts_with(start) || start.starts_with(line);
  });
}

}  // namespace

bool SmiParser::is_heading(std::string_view line) {
  return numbered(line, "GPU", most_gpus).has_value();
}

void SmiParser::add(const PastedLine& line) {
  if (is_heading(line.text)) {
    read_heading(line);
    return;
  }
  if (blocks_.empty()) throw line.refusal("no 'GPU N:' line stands above");
  Block& block = blocks_.back();
  if (contains(lower_case(line.text), "all links are inactive")) {
    block.has_no_links = true;
    return;
  }
  const bool is_read = read_link(line);
  if (!is_read && !(line.is_last && could_be_cut_from_own(line.text))) {
    throw line.refusal("not a line of nvidia-smi nvlink -s, -gt d or -gt r");
  }
  block.has_hole = block.has_hole || line.follows_gap;
  block.may_be_short = line.precedes_gap || line.is_last;
  if (!is_read && line.text.starts_with('L')) block.has_hole = true;
  std::size_t& most = most_links_[{block.name, block.is_status()}];
  most = std::max(most, block.links());
}

void SmiParser::read_heading(const PastedLine& line) {
  const std::string_view rest = line.text.substr(line.text.find(':') + 1);
  const auto bracket = rest.find("(UUID:");
  const Block block{.gpu = numbered(line.text, "GPU", most_gpus).value_or(0),
                    .name = std::string(trim(rest.substr(0, bracket)))};
  if (bracket != std::string_view::npos && rest.ends_with(')')) {
    const std::string uuid(trim(rest.substr(bracket + 6)));
    if (uuids_.try_emplace(block.gpu, uuid).first->second != uuid) {
      throw line.refusal(fmt::format("GPU {} had another UUID before", block.gpu),
                         "give the output of one machine");
    }
  }
  blocks_.push_back(block);
}

bool SmiParser::read_link(const PastedLine& line) {
  const auto link = numbered(line.text, "Link", most_links_per_gpu);
  if (!link) return false;
  Block& block = blocks_.back();
  const auto cells = words(line.text.substr(line.text.find(':') + 1));
  const bool is_inactive = cells.size() == 1 && equal_ignoring_case(cells[0], "<inactive>");
  if (is_inactive || (cells.size() == 2 && cells[1] == "GB/s" && parse_double(cells[0]) > 0)) {
    if (!block.counters.empty() || block.speeds.contains(*link)) {
      throw line.refusal("the 'GPU N:' line above this link is missing");
    }
    block.speeds[*link] =
        is_inactive ? std::nullopt : std::optional(parse_double(cells[0]).value_or(0) * 1e9);
    return true;
  }
  const bool is_absent = cells.size() == 3 && cells[2] == "N/A";
  const auto kibibytes = parse_unsigned(cells.size() == 4 && cells[3] == "KiB" ? cells[2] : "");
  if ((!is_absent && !kibibytes) || (cells[0] != "Data" && cells[0] != "Raw") ||
      (cells[1] != "Tx:" && cells[1] != "Rx:") ||
      kibibytes > std::numeric_limits<std::uint64_t>::max() / 1024) {
    return false;
  }
  const bool is_raw = cells[0] == "Raw";
  (is_raw ? block.has_raw : block.has_payload) = true;
  auto& totals = is_raw ? block.counters[*link].wire_bytes : block.counters[*link].payload_bytes;
  auto& total = cells[1] == "Tx:" ? totals.tx : totals.rx;
  if (total || block.is_status())
    throw line.refusal("the 'GPU N:' line above this link is missing");
  if (kibibytes) total = *kibibytes * 1024;
  return true;
}

bool SmiParser::is_whole(const Block& block) const {
  const auto most = most_links_.find({block.name, block.is_status()});
  return !block.has_hole &&
         (!block.may_be_short || most == most_links_.end() || block.links() == most->second);
}

LinkLog SmiParser::counters() const {
  LinkLog log;
  for (const bool raw : {false, true}) {
    std::size_t moments = 0;
    int previous_gpu = most_gpus;
    for (const Block& block : blocks_) {
      if (!(raw ? block.has_raw : block.has_payload)) continue;
      // nvidia-smi goes through the GPUs in order.
      if (block.gpu <= std::exchange(previous_gpu, block.gpu)) ++moments;
      log.moments.resize(std::max(log.moments.size(), moments));
      for (const auto& [link, sample] : block.counters) {
        const auto totals = raw ? &LinkSample::wire_bytes : &LinkSample::payload_bytes;
        log.moments[moments - 1][block.gpu].links[link].*totals = sample.*totals;
      }
    }
  }
  return log;
}

bool SmiParser::has_raw_and_payload() const {
  return std::ranges::any_of(blocks_, &Block::has_raw) &&
         std::ranges::any_of(blocks_, &Block::has_payload);
}

std::vector<GpuPlan> SmiParser::gpus() const {
  std::map<int, GpuPlan> gpus;
  for (const Block& block : blocks_) {
    if (block.links() == 0 && !block.has_no_links) continue;
    GpuPlan& gpu =
        gpus.try_emplace(block.gpu,
                         GpuPlan{.index = block.gpu, .name = block.name, .lists_all_links = false})
            .first->second;
    gpu.lists_all_links = gpu.lists_all_links || is_whole(block);
    for (const auto& entry : block.counters) link_at(gpu, entry.first);
    for (const auto& [index, speed] : block.speeds) {
      LinkPlan& link = link_at(gpu, index);
      link.wire_bytes_per_second = speed;
      link.active = speed.has_value();
    }
  }
  std::vector<GpuPlan> in_order;
  in_order.reserve(gpus.size());
  for (auto& entry : gpus) in_order.push_back(std::move(entry.second));
  return in_order;
}

SmiParser parse_smi_output(std::string_view output) {
  SmiParser parser;
  for (PastedLine& line : pasted_lines("nvidia-smi", output, {})) {
    line.is_last = false;  // nothing was cut
    parser.add(line);
  }
  return parser;
}

}  // namespace bytelane
