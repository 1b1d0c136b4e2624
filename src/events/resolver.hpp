#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "events/definition.hpp"
#include "events/generic_events.hpp"
#include "system/machine.hpp"

namespace bytelane {

struct Binding {
  Pmu pmu;
  EventCode code;
  double scale = 1;
};

// An event on every PMU that counts it: each instance of a family, each kind of core.
struct ResolvedEvent {
  std::string label;
  std::string unit = "count";
  std::vector<Binding> bindings;
  bool names_its_pmu = false;
  std::string published_for;          // as in a Definition
  std::optional<Reason> unavailable;  // a real event that this machine lacks; then no bindings
};

// Gives names their codes: generic names, raw codes, sysfs (tracepoints too), our tables, event
// files and libpfm, in that order.
class Resolver {
 public:
  explicit Resolver(const Machine& machine, std::vector<Definition> from_files = {});

  [[nodiscard]] const Machine& machine() const { return *machine_; }
  // Throws Error for an unknown name, suggesting the nearest.
  [[nodiscard]] ResolvedEvent resolve(const EventSpec& spec) const;
  [[nodiscard]] ResolvedEvent resolve(const std::string& one_event) const;
  // The event that plays a role of data/cores.json; unavailable, as `label`, where none does.
  [[nodiscard]] ResolvedEvent resolve_role(std::string_view role, std::string label) const;
  // The tracepoints that "sched:sched_*" stands for. Any other event stands for itself.
  [[nodiscard]] std::vector<EventSpec> matches_of(const EventSpec& spec) const;
  // Our tables', the event files' and libpfm's; each name once.
  [[nodiscard]] std::vector<Definition> vendor_events() const;

 private:
  using DefinitionsByName = std::map<std::string, std::vector<Definition>>;

  [[nodiscard]] const DefinitionsByName& tables_and_files() const;
  [[nodiscard]] std::vector<Definition> definitions_of(const std::string& name) const;
  [[nodiscard]] ResolvedEvent bind(const std::vector<Definition>& definitions) const;
  [[nodiscard]] ResolvedEvent bind(const GenericEvent& generic) const;
  [[nodiscard]] std::optional<ResolvedEvent> from_sysfs(const std::string& name) const;
  [[nodiscard]] std::optional<ResolvedEvent> from_name(const std::string& name) const;
  [[nodiscard]] ResolvedEvent from_terms(const std::vector<Pmu>& pmus,
                                         const std::vector<Term>& terms) const;
  [[nodiscard]] Definition expand(const Pmu& pmu, const std::string& word) const;
  [[nodiscard]] Error unknown_event(const std::string& name) const;

  const Machine* machine_;
  std::vector<Definition> from_files_;
  mutable std::optional<DefinitionsByName> tables_and_files_;
};

}  // namespace bytelane
