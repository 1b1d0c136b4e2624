#include "sources/links/uncore/uncore_paths.hpp"

#include <set>

#include "events/controllers.hpp"
#include "events/sysfs_events.hpp"
#include "sources/links/uncore/link_selectors.hpp"

namespace bytelane {
namespace {

constexpr double impossible_link_bytes_per_second = 2e12;

void append(CounterList& list, const CounterList& more) {
  list.insert(list.end(), more.begin(), more.end());
}

bool has_pmus(const Machine& machine, const LinkCounterTable& table) {
  return std::ranges::none_of(table.counters, [&](const LinkCounters& counters) {
    return machine.pmus_called(counters.pmu).empty();
  });
}

class UncorePlanner {
 public:
  UncorePlanner(Plan& plan, const Machine& machine, const LinkCounterTable& table)
      : plan_(&plan), machine_(&machine), table_(&table) {}

  void add_boxes(const LinkCounters& counters, const PciTree& pci) {
    const std::vector<Pmu> pmus = machine_->pmus_called(counters.pmu);
    std::set<int> sockets;
    std::vector<LinkPmu> boxes;
    for (const Pmu& pmu : pmus) {
      for (const auto& [socket, cpus] : dies_by_socket(*machine_, pmu)) {
        sockets.insert(socket);
        for (std::size_t die = 0; die < cpus.size(); ++die)
          boxes.push_back({.pmu = &pmu, .socket = socket, .cpu = cpus[die], .die_in_socket = die});
      }
    }
    for (LinkPmu& box : boxes) {
      box.socket_position =
          static_cast<std::size_t>(std::distance(sockets.begin(), sockets.find(box.socket)));
      for (const LinkSelector& selector : selectors_of(*machine_, *table_, box, pci))
        count(counters, box, selector, row_for(box.socket, selector));
    }
  }

  void finish() {
    auto& rows = paths_of(*plan_).rows;
    if (table_->kind == PathKind::socket) rows.push_back(machine_total());
    for (auto& [socket, parts] : by_socket_) {
      if (parts.front().place.link) rows.push_back(socket_total(socket, parts));
      std::ranges::move(parts, std::back_inserter(rows));
    }
    if (!table_->unverified.empty())
      plan_->findings.push_back({"unverified", Severity::note, table_->name, table_->unverified});
  }

 private:
  [[nodiscard]] PathPlan blank_row(std::string name, std::optional<int> socket) const {
    return {.place = PathPlace{.kind = table_->kind,
                               .name = std::move(name),
                               .socket = socket,
                               .source = table_->counters.front().pmu},
            .least_limit_bytes_per_second = table_->least_limit_bytes_per_second,
            .is_estimate = !table_->unverified.empty()};
  }

  PathPlan& row_for(int socket, const LinkSelector& selector) {
    auto& rows = by_socket_[socket];
    for (PathPlan& row : rows) {
      if (row.place.name == selector.name) return row;
    }
    PathPlan& row = rows.emplace_back(blank_row(selector.name, socket));
    row.place.link = selector.link;
    row.place.devices = selector.devices;
    const auto& links = paths_of(*plan_).pcie_links;
    const auto link = std::ranges::find(links, selector.root_port, &PcieLinkPlan::port);
    if (!selector.root_port.empty() && link != links.end()) {
      row.pcie_link = static_cast<std::size_t>(link - links.begin());
      row.place.devices = link->devices;
      row.is_payload_of_pcie = true;
    }
    return row;
  }

  CounterList add(const LinkCounters& counters, EventSum events, const LinkPmu& box,
                  const LinkSelector& selector, const char* role) {
    for (const auto& [term, value] : table_->filters) {
      if (!find_field(*machine_, *box.pmu, term)) continue;
      for (WeightedEvent& event : events) event.event += fmt::format(",{}={}", term, value);
    }
    const ControllerTable scale{.name = table_->name, .bytes_per_count = counters.bytes_per_count};
    const auto bound = bind_events(*machine_, scale, *box.pmu, events, selector.text);
    if (!bound) throw unavailable({box.pmu->name + " lacks an event of the table " + table_->name});
    CounterList added;
    for (const BoundEvent& event : *bound) {
      added.push_back(
          plan_->add({.name = fmt::format("{} {}", selector.name, role),
                      .pmu = box.pmu->name,
                      .code = event.code,
                      .subject = Subject::cpu,
                      .cpu = box.cpu,
                      .group = table_->allows_groups ? plan_->groups : plan_->groups++,
                      .scale = event.scale,
                      .most_counts_per_second = impossible_link_bytes_per_second / event.scale}));
    }
    return added;
  }

  void count(const LinkCounters& counters, const LinkPmu& box, const LinkSelector& selector,
             PathPlan& row) {
    const CounterList tx = add(counters, counters.tx, box, selector, "TX");
    append(row.tx, tx);
    append(row.rx, add(counters, counters.rx, box, selector, "RX"));
    if (!counters.tx_headers.empty()) append(row.tx_wire, tx);
    append(row.tx_wire, add(counters, counters.tx_headers, box, selector, "headers"));
    append(row.clock, add(counters, counters.clock, box, selector, "clock"));
    if (table_->allows_groups) ++plan_->groups;
  }

  [[nodiscard]] PathPlan socket_total(int socket, const std::vector<PathPlan>& parts) const {
    PathPlan total = blank_row(socket_total_name(table_->kind, socket), socket);
    total.place.is_total = true;
    for (const PathPlan& part : parts) {
      append(total.tx, part.tx);
      append(total.rx, part.rx);
      append(total.tx_wire, part.tx_wire);
    }
    return total;
  }

  // What one socket receives another has sent, so only the sending is summed.
  [[nodiscard]] PathPlan machine_total() const {
    PathPlan total = blank_row(all_sockets_name, std::nullopt);
    total.place.is_total = true;
    for (const auto& [socket, parts] : by_socket_) {
      const PathPlan own = socket_total(socket, parts);
      append(total.tx, own.tx);
      append(total.tx_wire, own.tx_wire);
      if (table_->counts_at_one_end) append(total.tx, own.rx);
    }
    return total;
  }

  Plan* plan_;
  const Machine* machine_;
  const LinkCounterTable* table_;
  std::map<int, std::vector<PathPlan>> by_socket_;
};

Reason why_no_link_pmu(const Machine& machine, const LinkCounterTable* table) {
  if (machine.cpu().under_hypervisor) {
    return {
        "this is a virtual machine, and guests are not given the CPU's counters of this traffic",
        "root will not help: measure on the host or on a bare-metal instance"};
  }
  if (table == nullptr)
    return {"bytelane knows no counter of this traffic on " + describe(machine.cpu())};
  return {
      fmt::format("the kernel offers no {} PMU", table->counters.back().pmu),
      fmt::format("sudo modprobe {}; if that is loaded, the kernel may be older than the CPU, or "
                  "the firmware hides the PMU",
                  table->driver)};
}

}  // namespace

std::optional<Reason> add_uncore_paths(Plan& plan, const Machine& machine, const PciTree& pci,
                                       PathKind kind) {
  const LinkCounterTable* of_this_cpu = nullptr;
  for (const LinkCounterTable& table : link_counter_tables()) {
    if (table.kind != kind || (table.cpu && !table.cpu->matches(machine.cpu()))) continue;
    if (table.cpu) of_this_cpu = &table;
    if (!has_pmus(machine, table)) continue;
    try {
      Plan extended = plan;
      UncorePlanner planner(extended, machine, table);
      for (const LinkCounters& counters : table.counters) planner.add_boxes(counters, pci);
      planner.finish();
      plan = std::move(extended);
      return std::nullopt;
    } catch (const Error& error) {
      return Reason{error.what(), "the kernel may be older than the CPU"};
    }
  }
  return why_no_link_pmu(machine, of_this_cpu);
}

}  // namespace bytelane
