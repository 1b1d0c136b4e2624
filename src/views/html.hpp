#pragma once

#include "analysis/overview.hpp"
#include "analysis/saved_run.hpp"
#include "views/reports.hpp"

namespace bytelane {

// One file that needs no network. data/report.html draws it from the JSON that these put in.
extern const std::string_view report_html;

[[nodiscard]] std::string run_page(const Plan& plan, const RunInfo& info, const Overview& overview,
                                   const Frame& summary);
[[nodiscard]] std::string survey_page(const Survey& survey);

}  // namespace bytelane
