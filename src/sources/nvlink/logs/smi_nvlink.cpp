#include "sources/nvlink/logs/smi_nvlink.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "sources/nvlink/link_expectations.hpp"

namespace bytelane {
namespace {

constexpr std::string_view no_handle_start = "unable to determine the device handle for gpu";
constexpr auto missing_smi_heading = "the 'GPU N:' line above this link is missing";

// The "3" of "Link 3: ..."; empty for any other line.
std::string_view digits_after(std::string_view label, std::string_view line) {
  const auto colon = line.find(':');
  if (!line.starts_with(label) || colon == std::string_view::npos) return {};
  const std::string_view digits = trim(line.substr(label.size(), colon - label.size()));
  return is_digits(digits) ? digits : std::string_view();
}

bool is_smi_failure(std::string_view line) {
  const std::string lower = lower_case(line);
  return lower.starts_with(no_handle_start) || lower.starts_with("nvml: unable to") ||
         lower.starts_with("failed to initialize nvml") ||
         lower.starts_with("nvidia-smi has failed");
}

}  // namespace

int SmiParser::Block::last_link() const {
  return std::max(speeds.empty() ? -1 : speeds.rbegin()->first,
                  counters.empty() ? -1 : counters.rbegin()->first);
}

std::optional<SmiParser::NoLinks> SmiParser::no_links_in(std::string_view line) {
  const std::string lower = lower_case(line);
  if ((lower.starts_with("nvml:") || lower.starts_with("unable to")) &&
      contains(lower, "all links are inactive")) {
    return NoLinks::all_inactive;
  }
  if (lower.starts_with("nvlink queries are not supported") && contains(lower, "mig")) {
    return NoLinks::mig_mode;
  }
  if (lower.starts_with("device does not have or support nvlink")) return NoLinks::not_built_in;
  return std::nullopt;
}

bool SmiParser::is_heading(std::string_view line) { return !digits_after("GPU", line).empty(); }

bool SmiParser::is_body(std::string_view line) {
  return !digits_after("Link", line).empty() || no_links_in(line) || is_smi_failure(line);
}

void SmiParser::add(const PastedLine& line) {
  if (is_heading(line.text)) {
    read_heading(line);
    return;
  }
  const auto no_links = no_links_in(line.text);
  if (!no_links && is_smi_failure(line.text)) {
    read_failure(line);
    return;
  }
  if (!has_heading_ || (no_links && !blocks_.back().is_bare())) {
    throw line.refusal("the heading above this row is missing", "keep nvidia-smi's 'GPU N:' lines");
  }
  Block& block = blocks_.back();
  if (no_links) {
    block.no_links = no_links;
    return;
  }
  const bool is_read = read_link(line);
  if (!is_read && !line.is_last) {
    throw line.refusal("not a line of nvidia-smi nvlink -s, -gt d or -gt r");
  }
  block.has_hole = block.has_hole || line.follows_gap || !is_read;
  block.may_be_short = line.precedes_gap || line.is_last;
  int& last = last_links_[{block.name, block.is_status()}];
  last = std::max(last, block.last_link());
}

// "Unable to determine the device handle for GPU6: 0000:C1:00.0: Unknown Error"; older drivers have
// only the address there.
void SmiParser::read_failure(const PastedLine& line) {
  const std::string lower = lower_case(line.text);
  Failure failure{.cause = fmt::format("'{}'", printable(line.text.substr(0, 200)))};
  if (lower.starts_with("nvml:") && has_heading_) failure.gpu = blocks_.back().gpu;
  if (const auto digits = digits_after(no_handle_start, lower);
      !digits.empty() && digits.size() < 4) {
    failure.gpu = parse_int(digits);
  }
  failure.is_lost = (lower.starts_with(no_handle_start) || failure.gpu) &&
                    (contains(lower, "unknown error") || contains(lower, "gpu is lost") ||
                     contains(lower, "requires reset"));
  // A loop repeats it.
  if (failures_.size() < most_gpus && std::ranges::none_of(failures_, [&](const Failure& known) {
        return known.gpu == failure.gpu && known.cause == failure.cause;
      })) {
    failures_.push_back(std::move(failure));
  }
}

void SmiParser::read_heading(const PastedLine& line) {
  const std::string_view rest = line.text.substr(line.text.find(':') + 1);
  const auto bracket = rest.find("(UUID:");
  const Block block{.gpu = gpu_number(line, digits_after("GPU", line.text)),
                    .name = std::string(trim(rest.substr(0, bracket)))};
  has_heading_ = true;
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
  const int link = link_number(line, digits_after("Link", line.text));
  Block& block = blocks_.back();
  const auto cells = words(line.text.substr(line.text.find(':') + 1));
  const bool is_inactive = cells.size() == 1 && equal_ignoring_case(cells[0], "<inactive>");
  if (is_inactive || (cells.size() == 2 && cells[1] == "GB/s" && parse_double(cells[0]) > 0)) {
    if (block.no_links || !block.counters.empty() || block.speeds.contains(link)) {
      throw line.refusal(missing_smi_heading);
    }
    block.speeds[link] =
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
  auto& totals = is_raw ? block.counters[link].wire_bytes : block.counters[link].payload_bytes;
  auto& total = cells[1] == "Tx:" ? totals.tx : totals.rx;
  if (total || block.is_status()) throw line.refusal(missing_smi_heading);
  if (kibibytes) total = *kibibytes * 1024;
  return true;
}

bool SmiParser::is_whole(const Block& block) const {
  const auto last = last_links_.find({block.name, block.is_status()});
  return !block.has_hole &&
         (!block.may_be_short || last == last_links_.end() || block.last_link() == last->second);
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

// For a link known to exist. nvidia-smi may omit a dead link, so unlisted counts as inactive.
bool SmiParser::shows_inactive(const Block& block, int link) const {
  const auto speed = block.speeds.find(link);
  return speed == block.speeds.end() ? block.is_status() && is_whole(block) : !speed->second;
}

void SmiParser::add_states(GpuPlan& gpu, const Block& block) const {
  for (const auto& [index, speed] : block.speeds) {
    const bool is_known = find_link(gpu, index).has_value();
    LinkPlan& link = link_at(gpu, index);
    link.expected = speed || (is_known && link.expected);
    link.active = speed.has_value();
    if (speed) link.wire_bytes_per_second = speed;
  }
  gpu.in_mig_mode = block.no_links == NoLinks::mig_mode;
  for (LinkPlan& link : gpu.links) {
    if (shows_inactive(block, link.index)) link.active = false;
    if (gpu.in_mig_mode) link.expected = false;
  }
  gpu.unavailable.reset();
  if (active_links(gpu) > 0 || !gpu.lists_all_links) return;
  gpu.unavailable = why_no_links(gpu);
  if (block.no_links == NoLinks::all_inactive) {
    gpu.unavailable = {"none of the GPU's NVLinks is active", "a PCIe card needs an NVLink bridge"};
  }
}

std::vector<GpuPlan> SmiParser::gpus() const {
  std::map<int, GpuPlan> gpus;
  const auto gpu_of = [&](const Block& block) -> GpuPlan& {
    GpuPlan& gpu =
        gpus.try_emplace(block.gpu,
                         GpuPlan{.index = block.gpu, .name = block.name, .lists_all_links = false})
            .first->second;
    gpu.lists_all_links = gpu.lists_all_links || is_whole(block);
    return gpu;
  };
  for (const Block& block : blocks_) {
    if (block.is_status()) add_states(gpu_of(block), block);
  }
  for (const Block& block : blocks_) {
    if (block.counters.empty()) continue;
    GpuPlan& gpu = gpu_of(block);
    for (const auto& [index, sample] : block.counters) {
      // Under a GPU without an active link, a counter is that of a link that has gone.
      if (gpu.unavailable && !find_link(gpu, index)) {
        link_at(gpu, index) = {
            .index = index, .active = false, .expected = sample.has_totals() && !gpu.in_mig_mode};
      }
      link_at(gpu, index);
    }
  }
  std::vector<GpuPlan> in_order;
  in_order.reserve(gpus.size());
  for (auto& entry : gpus) in_order.push_back(std::move(entry.second));
  return in_order;
}

std::map<int, std::string> SmiParser::bare_gpus() const {
  std::map<int, std::string> names;
  for (const Block& block : blocks_) names.try_emplace(block.gpu, block.name);
  for (const Block& block : blocks_) {
    if (!block.is_bare()) names.erase(block.gpu);
  }
  return names;
}

std::map<int, std::set<int>> SmiParser::recovered_links() const {
  std::map<int, std::set<int>> down;
  const std::vector<GpuPlan> at_end = gpus();
  for (const Block& block : blocks_) {
    if (!block.is_status() || block.no_links == NoLinks::mig_mode) continue;
    for (const LinkPlan& link : std::ranges::find(at_end, block.gpu, &GpuPlan::index)->links) {
      if (link.active && link.wire_bytes_per_second && shows_inactive(block, link.index)) {
        down[block.gpu].insert(link.index);
      }
    }
  }
  return down;
}

}  // namespace bytelane
