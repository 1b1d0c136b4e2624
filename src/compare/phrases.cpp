#include "compare/phrases.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"

namespace bytelane::compare {
namespace {

std::string in_unit(double value, const std::string& unit) {
  if (unit == "count") return std::abs(value) < 100 ? format_number(value) : format_count(value);
  if (unit == "count/s") return format_number(value) + "/s";
  if (unit == "bytes") return format_bytes(value);
  if (unit == "bytes/s") return format_bytes(value) + "/s";
  if (unit == "seconds") return format_seconds(value);
  if (unit == "seconds/s") return format_seconds(value) + "/s";
  if (unit == "fraction") return format_percent(value, 1);
  return format_number(value) + (unit.empty() ? "" : " " + unit);
}

}  // namespace

std::string value_text(const Change& change, const std::optional<double>& value) {
  if (value) return in_unit(*value, change.unit);
  return change.at_most ? "at most " + in_unit(*change.at_most, change.unit) : "-";
}

std::string ratio_text(const std::optional<double>& ratio) {
  if (!ratio) return "-";
  if (*ratio >= 2)
    return (*ratio < 100 ? fmt::format("{:.2f}", *ratio) : format_number(*ratio)) + "x";
  const double percent = (*ratio - 1) * 100;
  if (percent == 0) return "0%";
  // What has not vanished must not read -100.0%, nor what has changed 0.0%.
  if (percent < -99.95 && *ratio > 0) return fmt::format("{:.2g}x", *ratio);
  return std::abs(percent) < 0.05
             ? fmt::format("{:+.1g}%", std::copysign(std::max(std::abs(percent), 1e-4), percent))
             : fmt::format("{:+.1f}%", percent);
}

std::string interval_text(const Change& change) {
  if (!change.low || (change.low == 0 && !change.high) || change.before == 0) return {};
  if (!change.high) return ratio_text(change.low) + " to unbounded";
  if (change.low == 0 && change.high > 0) return "unbounded to " + ratio_text(change.high);
  if (*change.high - *change.low <= 1e-12 * *change.high) return {};
  return ratio_text(change.low) + " to " + ratio_text(change.high);
}

}  // namespace bytelane::compare
