#include "compare/outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/findings.hpp"
#include "base/sorting.hpp"
#include "compare/fleet_norms.hpp"

namespace bytelane::compare {
namespace {

struct Oddity {
  Verdict verdict = Verdict::missing;
  bool stands_out_from_siblings = false;
};

// What the nodes have in common, and how its places nest.
struct Usual {
  explicit Usual(const Fleet& fleet) : norms(norms_of(fleet)), parts(norms.size()) {
    for (std::uint32_t column = 0; column < norms.size(); ++column) {
      const Norm& norm = norms[column];
      if (norm.nodes < least_nodes - 1 || 3 * norm.nodes < 2 * fleet.nodes.size()) continue;
      // `where` lists only the objects that cause waits, so a node may lack one.
      if (!fleet.columns[column].object) expected.push_back(column);
      if (norm.parent) parts[*norm.parent].push_back(column);
    }
  }

  std::vector<Norm> norms;
  std::vector<std::uint32_t> expected;            // the columns that two thirds of the nodes have
  std::vector<std::vector<std::uint32_t>> parts;  // of each total, among those
};

class NodeJudge {
 public:
  NodeJudge(const Fleet& fleet, const Usual& usual, const Fleet::Node& node)
      : fleet_(&fleet),
        usual_(&usual),
        node_(&node),
        deviations_(deviations_of(node, usual.norms)) {
    for (const Fleet::Cell& cell : node.cells) cells_.emplace(cell.column, &cell);
    flag_deviations();
    flag_gaps_and_errors();
    keep_smallest_causes();
  }

  [[nodiscard]] bool has_peers() const {
    return usual_->expected.empty() ||
           std::ranges::any_of(usual_->expected,
                               [&](std::uint32_t column) { return cells_.contains(column); });
  }

  void add_outliers(std::vector<Outlier>& outliers) const {
    std::map<std::string, std::vector<Change>> places;
    for (const auto& [column, oddity] : odd_)
      places[fleet_->columns[column].place].push_back(change_in(column, oddity.verdict));
    for (auto& [place, changes] : places) {
      sort_stably(changes, std::greater{}, size_of_oddity);
      Outlier outlier{node_->name, changes.front()};
      for (const Change& change : std::span(changes).subspan(1))
        outlier.also.push_back(change.name);
      outliers.push_back(std::move(outlier));
    }
  }

  // What is missing comes first.
  static double size_of_oddity(const Change& change) {
    if (change.verdict == Verdict::missing) return std::numeric_limits<double>::infinity();
    return std::abs(std::log(std::max(change.ratio.value_or(0), 1e-6)));
  }

 private:
  void flag_deviations() {
    const auto verdict_on = [](double deviation) {
      return deviation > 0 ? Verdict::higher : Verdict::lower;
    };
    std::set<std::pair<std::uint32_t, Verdict>> odd_groups;
    for (const auto& [column, deviation] : deviations_) {
      const Norm& norm = usual_->norms[column];
      if (std::abs(deviation.own) <= norm.tolerance) continue;
      odd_[column] = {verdict_on(deviation.own)};
      if (norm.siblings) odd_groups.emplace(*norm.siblings, verdict_on(deviation.own));
    }
    for (const auto& [column, deviation] : deviations_) {
      const Norm& norm = usual_->norms[column];
      const double apart = deviation.from_siblings.value_or(0);
      if (!norm.among_siblings || std::abs(apart) <= *norm.among_siblings) continue;
      // Where most links are weak, the sound ones are not the odd ones.
      const bool is_sound = odd_groups.contains({norm.siblings.value_or(0), verdict_on(-apart)});
      if (odd_.contains(column)) {
        odd_[column].stands_out_from_siblings = odd_[column].verdict == verdict_on(apart);
      } else if (!is_sound) {
        odd_[column] = {verdict_on(apart), true};
      }
    }
  }

  void flag_gaps_and_errors() {
    for (const std::uint32_t column : usual_->expected) {
      const auto cell = cells_.find(column);
      const Norm& norm = usual_->norms[column];
      const bool is_errors = fleet_->columns[column].name == "errors";
      if (cell == cells_.end() || cell->second->missing != Fleet::measured) {
        if (!is_errors) odd_[column] = {Verdict::missing};  // else the link's traffic says so
      } else if (norm.median == 0 && is_usable(*cell->second, norm)) {
        const bool is_count = fleet_->methods[norm.method].unit.starts_with("count");
        const double usual =
            is_errors && norm.is_nearly_always_zero ? 0 : 100 * std::max(1.0, norm.upper_quartile);
        if (is_count && cell->second->value > usual) odd_[column] = {Verdict::higher, true};
      }
    }
  }

  // Whether three quarters of a total's parts go at least half as far as it does.
  [[nodiscard]] bool is_odd_throughout(std::uint32_t total) const {
    const auto& parts = usual_->parts[total];
    const bool is_missing = odd_.at(total).verdict == Verdict::missing;
    const auto alike = std::ranges::count_if(parts, [&](std::uint32_t part) {
      if (is_missing) return odd_.contains(part) && odd_.at(part).verdict == Verdict::missing;
      return deviations_.contains(part) && deviations_.contains(total) &&
             deviations_.at(part).own / deviations_.at(total).own >= 0.5;
    });
    return parts.size() > 1 &&
           (is_missing ? alike == std::ssize(parts) : 4 * alike >= 3 * std::ssize(parts));
  }

  [[nodiscard]] std::vector<std::uint32_t> totals_over(std::uint32_t column) const {
    constexpr std::size_t deepest = 8;  // the places of a damaged file might contain each other
    std::vector<std::uint32_t> totals;
    for (auto total = usual_->norms[column].parent; total && totals.size() < deepest;
         total = usual_->norms[*total].parent) {
      totals.push_back(*total);
    }
    return totals;
  }

  void keep_smallest_causes() {
    std::set<std::uint32_t> wholes;
    for (const auto& entry : odd_) {
      if (is_odd_throughout(entry.first)) wholes.insert(entry.first);
    }
    std::set<std::uint32_t> explained;
    for (const auto& [column, oddity] : odd_) {
      const auto totals = totals_over(column);
      const auto whole =
          std::ranges::find_if(totals, [&](auto total) { return wholes.contains(total); });
      explained.insert(totals.begin(), whole);
      if (whole != totals.end() && !oddity.stands_out_from_siblings &&
          odd_.at(*whole).verdict == oddity.verdict) {
        explained.insert(column);
      }
    }
    for (const std::uint32_t column : explained) odd_.erase(column);
  }

  [[nodiscard]] Change change_in(std::uint32_t column, Verdict verdict) const {
    const Norm& norm = usual_->norms[column];
    const Quantity& method = fleet_->methods[norm.method];
    Change change{.place = fleet_->columns[column].place,
                  .name = fleet_->columns[column].name,
                  .unit = method.unit,
                  .method = method.basis.method,
                  .before = norm.median,
                  .verdict = verdict};
    const auto cell = cells_.find(column);
    if (verdict == Verdict::missing) {
      change.reason =
          cell == cells_.end() ? "it has no such row" : fleet_->texts[cell->second->missing];
      return change;
    }
    change.after = cell->second->value;
    if (norm.median > 0 && std::isfinite(cell->second->value / norm.median))
      change.ratio = std::max(0.0, cell->second->value / norm.median);
    if (deviations_.contains(column) && std::abs(deviations_.at(column).own) <= norm.tolerance)
      change.reason = "compared with the rest of " + fleet_->columns[column].parent;
    return change;
  }

  const Fleet* fleet_;
  const Usual* usual_;
  const Fleet::Node* node_;
  std::map<std::uint32_t, Deviation> deviations_;
  std::map<std::uint32_t, const Fleet::Cell*> cells_;
  std::map<std::uint32_t, Oddity> odd_;
};

void warn_of_minority(const Fleet& fleet, std::uint32_t Fleet::Node::*trait, const char* code,
                      std::vector<Finding>& findings) {
  std::map<std::uint32_t, std::vector<std::string>> nodes;
  for (const Fleet::Node& node : fleet.nodes) {
    if (!fleet.texts[node.*trait].empty()) nodes[node.*trait].push_back(node.name);
  }
  if (nodes.size() < 2) return;
  const auto usual = nodes.extract(
      std::ranges::max_element(nodes, {}, [](const auto& entry) { return entry.second.size(); }));
  std::vector<std::string> others;
  for (const auto& entry : nodes)
    others.insert(others.end(), entry.second.begin(), entry.second.end());
  findings.push_back(
      {code, Severity::warning, name_some(others),
       fmt::format("{}{} against the usual {}", fleet.texts[nodes.begin()->first],
                   nodes.size() > 1 ? " and others" : "", fleet.texts[usual.key()])});
}

void warn_of_other_methods(const Fleet& fleet, const Usual& usual, std::vector<Finding>& findings) {
  std::map<std::string, std::vector<std::string>> nodes;
  for (const Fleet::Node& node : fleet.nodes) {
    const auto cell = std::ranges::find_if(node.cells, [&](const Fleet::Cell& one) {
      return one.missing == Fleet::measured && one.method != usual.norms[one.column].method;
    });
    if (cell == node.cells.end()) continue;
    nodes[difference_between(fleet.methods[cell->method],
                             fleet.methods[usual.norms[cell->column].method])]
        .push_back(node.name);
  }
  for (const auto& [difference, names] : nodes) {
    findings.push_back({"methods_differ", Severity::warning, name_some(names),
                        "some figures are not compared: " + difference});
  }
}

void note_unmeasured(const Fleet& fleet, const Usual& usual, std::vector<Finding>& findings) {
  std::vector<std::string> names;
  for (std::size_t column = 0; column < usual.norms.size(); ++column) {
    const Quantity& figure = fleet.columns[column];
    const std::string& name = figure.place.empty() ? figure.name : figure.place;
    if (usual.norms[column].nodes < least_nodes && (names.empty() || names.back() != name))
      names.push_back(name);
  }
  if (names.empty()) return;
  findings.push_back({"not_measured", Severity::note, name_some(names),
                      fmt::format("not compared: fewer than {} nodes measured it", least_nodes)});
}

}  // namespace

OutlierReport find_outliers(const Fleet& fleet) {
  const Usual usual(fleet);
  OutlierReport report{
      .figures = static_cast<std::size_t>(std::ranges::count_if(
          usual.norms, [](const Norm& norm) { return norm.nodes >= least_nodes; }))};
  for (const Fleet::Node& node : fleet.nodes) {
    const NodeJudge judge(fleet, usual, node);
    if (judge.has_peers()) {
      ++report.nodes;
      judge.add_outliers(report.outliers);
    } else {
      report.findings.push_back({"unrelated", Severity::warning, node.name,
                                 "not compared: it has none of the other nodes' figures"});
    }
  }
  sort_stably(report.outliers, std::greater{},
              [](const Outlier& outlier) { return NodeJudge::size_of_oddity(outlier.change); });
  warn_of_minority(fleet, &Fleet::Node::cpu, "machines_differ", report.findings);
  warn_of_minority(fleet, &Fleet::Node::subject, "commands_differ", report.findings);
  warn_of_other_methods(fleet, usual, report.findings);
  note_unmeasured(fleet, usual, report.findings);
  return report;
}

}  // namespace bytelane::compare
