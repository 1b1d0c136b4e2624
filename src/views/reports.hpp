#pragma once

#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "bench/selftest_result.hpp"
#include "diagnose/doctor_report.hpp"
#include "diagnose/listed_event.hpp"
#include "views/style.hpp"

// Results that are printed once, in the style's format.
namespace bytelane {

[[nodiscard]] std::string render(const Style& style, const Plan& plan);
[[nodiscard]] std::string render(const Style& style, const std::vector<ListedEvent>& events);
[[nodiscard]] std::string render(const Style& style, const DoctorReport& report);
[[nodiscard]] std::string render(const Style& style, const SelftestResult& result);

struct Survey {
  DoctorReport doctor;
  SelftestResult selftest;
};

[[nodiscard]] std::string render(const Style& style, const Survey& survey);
// Leaves out the reasons in `already_told`.
[[nodiscard]] std::string selftest_table(const Style& style, const SelftestResult& result,
                                         const std::vector<std::string>& already_told,
                                         bool with_parts);

}  // namespace bytelane
