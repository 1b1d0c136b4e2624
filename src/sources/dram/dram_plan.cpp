#include "sources/dram/dram_plan.hpp"

#include <algorithm>

#include "base/units.hpp"
#include "events/missing_hardware.hpp"
#include "sources/dram/channel_plan.hpp"
#include "sources/dram/resctrl_plan.hpp"

namespace bytelane {
namespace {

void describe_source(Plan& plan, const ControllerTable& table) {
  dram_of(plan).source = {.name = table.name,
                          .in_bytes = table.gives_bytes(),
                          .is_estimate = table.is_estimate,
                          .has_dimm_channels = table.boxes_are_channels && !table.is_core};
  const auto note = [&](const char* code, std::string evidence, std::string advice) {
    plan.findings.push_back(
        {code, Severity::note, table.name, std::move(evidence), std::move(advice)});
  };
  if (!table.unverified.empty()) {
    note(table.is_core ? "estimate" : "unverified", table.unverified,
         table.is_core ? ""
                       : "compare with a known load: bytelane mem -- bytelane bench --kernel read");
  }
  if (!dram_of(plan).source.in_bytes) {
    note("transactions_only", "the bytes of one transaction are not verified, so none are shown",
         "if the chip's manual gives them, pass a --controller-file with bytes_per_count");
  }
}

// Every CPU's misses of the last cache level, in one row.
void add_estimate(Plan& plan, const Machine& machine, const Controllers& cores) {
  DramRowPlan row;
  std::size_t counted_cpus = 0;
  for (const Pmu& pmu : cores.instances) {
    const auto events = bind_events(machine, *cores.table, pmu, cores.table->read);
    for (const int cpu : machine.online_cpus()) {
      if (!events || !pmu.serves(cpu)) continue;
      for (const BoundEvent& event : *events) {
        row.reads.push_back(plan.add({.name = "dram_read_estimate",
                                      .pmu = pmu.name,
                                      .code = event.code,
                                      .subject = Subject::cpu,
                                      .cpu = cpu,
                                      .group = plan.groups++,
                                      .scale = event.scale,
                                      .most_counts_per_second = ceiling_of(*cores.table, event)}));
      }
      ++counted_cpus;
    }
  }
  plan.terms_of_estimate = row.reads;
  row.partial = true;
  row.unavailable = {counted_cpus < machine.online_cpus().size()
                         ? "an estimate of reads only, from some of the cores"
                         : "an estimate of reads only"};
  dram_of(plan).rows.push_back(std::move(row));
  describe_source(plan, *cores.table);
}

// As a cache or as the only memory, HBM carries nearly all of the traffic.
void mark_missing_hbm(Plan& plan, const Machine& machine, const ControllerTable& table) {
  const auto pmu = std::ranges::find_if(
      table.hbm_pmus, [&](const std::string& name) { return !machine.pmus_called(name).empty(); });
  if (pmu == table.hbm_pmus.end()) return;
  const Reason reason{
      fmt::format("this CPU also has HBM ({}), whose traffic is not in the totals", *pmu),
      "count it with 'bytelane stat -a -e EVENTS' and Intel's --event-file"};
  for (DramRowPlan& row : dram_of(plan).rows) {
    if (row.place.channel) continue;
    row.partial = true;
    row.unavailable = reason;
  }
  plan.findings.push_back({"not_measured", Severity::note, "HBM", reason.cause, reason.fix});
}

// Reported before a missing driver, since loading one would not add these events.
std::optional<Reason> why_not_so_fine(const Machine& machine, const ControllerTable* table,
                                      const DramRequest& request) {
  if (request.detail >= DramDetail::rank && (table == nullptr || !table->ranks)) {
    return Reason{describe(machine.cpu()) + " has no rank or bank events",
                  "only Intel servers from Ivy Bridge-EP to Cascade Lake publish them; use --by "
                  "channel"};
  }
  if (request.with_row_buffer && (table == nullptr || !table->rows)) {
    return Reason{describe(machine.cpu()) + " has no row-buffer events that bytelane knows",
                  "leave out --rows; 'bytelane explain dram' models a pattern's row hits"};
  }
  return std::nullopt;
}

// These three return why the source is not there.
std::optional<Reason> try_controllers(Plan& plan, const Machine& machine,
                                      const DramRequest& request) {
  const auto found = find_controllers(machine, request.users_tables);
  if (found || !machine.cpu().under_hypervisor) {
    const ControllerTable* table = found ? found->table : controller_table_for(machine.cpu());
    if (auto reason = why_not_so_fine(machine, table, request)) return reason;
  }
  if (!found) return why_no_memory_controllers(machine).at(0);
  add_channel_rows(plan, machine, *found, request);
  describe_source(plan, *found->table);
  mark_missing_hbm(plan, machine, *found->table);
  return std::nullopt;
}

std::optional<Reason> try_estimate(Plan& plan, const Machine& machine) {
  const auto cores = find_estimating_cores(machine);
  if (!cores) return Reason{"no core event is known that estimates DRAM reads on this machine"};
  add_estimate(plan, machine, *cores);
  return std::nullopt;
}

std::optional<Reason> try_source(Plan& plan, const Machine& machine, const DramRequest& request,
                                 DramSource source) {
  if (source == DramSource::controllers) return try_controllers(plan, machine, request);
  if (source == DramSource::estimate) return try_estimate(plan, machine);
  return add_resctrl_rows(plan, machine, request.with_groups);
}

void add_first_source(Plan& plan, const Machine& machine, const DramRequest& request) {
  const bool needs_controllers = request.detail >= DramDetail::rank || request.with_row_buffer;
  std::optional<Reason> first_reason;
  if (request.with_groups) first_reason = why_no_resctrl(machine);
  for (const DramSource source : first_reason ? std::vector<DramSource>{} : request.sources) {
    auto reason = try_source(plan, machine, request, source);
    if (!reason) {
      if (source == DramSource::controllers && request.with_groups) add_group_rows(plan, machine);
      if (first_reason) {
        plan.findings.push_back({"not_measured", Severity::note, "memory controllers",
                                 first_reason->cause, first_reason->fix});
      }
      return;
    }
    if (!first_reason) first_reason = std::move(reason);
    if (needs_controllers) break;
  }
  dram_of(plan).rows.push_back({.unavailable = std::move(first_reason)});
}

}  // namespace

void add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request) {
  Plan extended = plan;
  try {
    add_first_source(extended, machine, request);
    plan = std::move(extended);
  } catch (const Error& error) {
    if (request.is_required) throw;
    dram_of(plan).rows = {{.unavailable = Reason{error.what(), error.fix()}}};
  }
}

Plan plan_controllers(const Machine& machine, DramDetail detail) {
  Plan plan;
  add_dram_rows(plan, machine, {.detail = detail, .sources = {DramSource::controllers}});
  return plan;
}

std::string describe_controllers(const Machine& machine, const Plan& plan) {
  const auto found = find_controllers(machine);
  if (!found) return {};
  const ControllerTable& table = *found->table;
  const auto channels = std::ranges::count_if(
      dram_of(plan).rows, [](const DramRowPlan& row) { return row.place.channel.has_value(); });
  return fmt::format("{}: {}, {} rank events (table checked: {}{}{})", table.name,
                     format_quantity(static_cast<std::size_t>(channels),
                                     table.boxes_are_channels ? "channel" : "counter block"),
                     table.ranks ? "with" : "no", table.checked,
                     table.unverified.empty() ? "" : "; ", table.unverified);
}

}  // namespace bytelane
