#include "sources/nvlink/link_notes.hpp"

#include <algorithm>

#include "sources/nvlink/link_advice.hpp"

namespace bytelane {
namespace {

// `row` is the GPU's total. The notes have no place yet.
std::vector<Finding> notes_on(const GpuPlan& gpu, const LinkRow& row, TimeBase time_base) {
  std::vector<Finding> notes;
  const auto note = [&](const char* code, std::string evidence, std::string advice) {
    notes.push_back({.code = code, .evidence = std::move(evidence), .advice = std::move(advice)});
  };
  if (gpu.links.empty() && gpu.unavailable && row.is_measured()) {
    note("no_links", gpu.unavailable->cause, gpu.unavailable->fix);
    return notes;
  }
  if (gpu.states_only && !gpu.unavailable) {
    note("states_only", "the output tells which links are active, but has no traffic or errors",
         "for those, add a log of dcgmi dmon or two snapshots of nvidia-smi nvlink -gt d");
  } else if (row.status == Status::down) {
    if (gpu.unavailable) note("not_measured", gpu.unavailable->cause, gpu.unavailable->fix);
  } else if (!row.missing.empty()) {
    note("not_measured", (row.partial ? "in part: " : "") + row.missing,
         gpu.unavailable.value_or(Reason{}).fix);
  }
  if (!row.is_measured()) return notes;
  if (gpu.totals_only) note("totals_only", "the source gives only each GPU's total", "");
  if (row.wire_is_estimated) {
    note("wire_estimated",
         fmt::format("with no raw counters, the wire share is estimated as the payload share / {}",
                     payload_share_of_wire),
         "");
  }
  if (row.two_way.is_known()) {
    note("directions_unknown",
         "the source adds TX and RX, so the share is their mean and one of them may be higher",
         "collect DCGM's fields 1011 and 1012 (DCGM_FI_PROF_NVLINK_TX_BYTES and _RX_BYTES)");
  } else if (!row.payload.tx.is_known() && !row.payload.rx.is_known()) {
    note("wire_only", "raw counters include packet headers, so the payload is unknown",
         "for the payload, use nvidia-smi nvlink -gt d");
  }
  if (!row.limit_bytes_per_second && time_base != TimeBase::amounts_only) {
    note("no_limit",
         "the links' number or speed is unknown, so there is no percentage and no HIGH status",
         "give --link-speed and --links, or with --from the output of nvidia-smi nvlink -s");
  }
  return notes;
}

}  // namespace

std::vector<Finding> link_notes(const Plan& plan, const std::vector<LinkRow>& rows,
                                const std::vector<std::string>& why_unchecked) {
  std::vector<std::pair<Finding, std::vector<int>>> gpus_by_note;
  std::size_t next_gpu = 0;
  for (const LinkRow& row : rows) {
    if (row.link) continue;
    const std::size_t at = next_gpu++;
    std::vector<Finding> own = notes_on(gpus_of(plan)[at], row, plan.time_base);
    if (!why_unchecked[at].empty()) {
      own.push_back({.code = unchecked_links_code,
                     .evidence = "its links could not be checked: " + why_unchecked[at],
                     .advice = unchecked_links_advice});
    }
    for (const Finding& finding : own) {
      auto known = std::ranges::find_if(gpus_by_note,
                                        [&](const auto& entry) { return entry.first == finding; });
      if (known == gpus_by_note.end()) known = gpus_by_note.insert(known, {finding, {}});
      known->second.push_back(row.gpu);
    }
  }
  std::vector<Finding> notes;
  if (const auto& reason = plan.of<NvlinkPlan>().unavailable) {
    notes.push_back({"not_measured", Severity::note, "NVLink", reason->cause, reason->fix});
  }
  for (auto& [finding, gpus] : gpus_by_note) {
    finding.where = "GPU " + format_number_list(gpus);
    notes.push_back(std::move(finding));
  }
  return notes;
}

}  // namespace bytelane
