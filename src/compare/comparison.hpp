#pragma once

#include <array>
#include <cstdint>

#include "compare/ratio_interval.hpp"

namespace bytelane::compare {

inline constexpr double same_within = 0.02;

enum class Verdict : std::uint8_t { higher, lower, unclear, same, missing };

[[nodiscard]] inline const char* name_of(Verdict verdict) {
  static constexpr std::array names{"higher", "lower", "unclear", "same", "missing"};
  return names.at(static_cast<std::size_t>(verdict));
}

struct Change {
  std::string place;
  std::string name;
  std::string unit;
  std::string method;
  std::optional<double> before;
  std::optional<double> after;
  std::optional<double> at_most;  // for the side that has no value
  std::optional<double> ratio;
  std::optional<double> low;
  std::optional<double> high;
  Verdict verdict = Verdict::missing;
  std::string reason;  // why it is missing, or has no interval
  bool is_higher_better = false;
  bool is_sum_of_objects = false;
  bool has_gap = false;
  bool is_comparable = false;  // both sides measured it, in one way

  [[nodiscard]] bool is_real() const { return verdict <= Verdict::lower; }
  [[nodiscard]] std::string label() const { return place.empty() ? name : place + " " + name; }
};

struct Side {
  std::string name;
  std::string subject;
  int runs = 1;
};

struct Comparison {
  Side before;
  Side after;
  bool is_paired = false;
  std::string why_no_gate_can_pass;
  std::vector<Change> changes;  // the largest real one first
  std::vector<Finding> came;
  std::vector<Finding> went;
  std::vector<Finding> findings;  // about the comparison itself
};

// Throws Error if they have no figure in common.
[[nodiscard]] Comparison compare_results(Result before, Result after, const Design& design = {});

// "counted against modelled"; empty if they agree.
[[nodiscard]] std::string difference_between(const Quantity& left, const Quantity& right);

}  // namespace bytelane::compare
