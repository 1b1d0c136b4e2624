#pragma once

#include <string>
#include <vector>

#include "bench/cycle_timing.hpp"
#include "bench/results.hpp"
#include "bench/selftest.hpp"
#include "diagnose/doctor.hpp"
#include "diagnose/event_list.hpp"
#include "events/controller_table.hpp"
#include "views/table.hpp"

// Results that are printed once, in the style's format.
namespace bytelane {

[[nodiscard]] std::string render(const Style& style, const std::vector<ListedEvent>& events);
[[nodiscard]] std::string render(const Style& style, const std::vector<ControllerTable>& tables);
[[nodiscard]] std::string render(const Style& style, const DoctorReport& report);
[[nodiscard]] std::string render(const Style& style, const SelftestResult& result);
[[nodiscard]] std::string render(const Style& style, const BandwidthResult& result);
[[nodiscard]] std::string render(const Style& style, const LatencyResult& result);
[[nodiscard]] std::string render(const Style& style, const LoadedResult& result);
[[nodiscard]] std::string render(const Style& style, const StrideResult& result);
[[nodiscard]] std::string render(const Style& style, const AlignResult& result);
[[nodiscard]] std::string render(const Style& style, const RefreshResult& result);
[[nodiscard]] std::string render(const Style& style, const CycleTiming& timing);
[[nodiscard]] std::string render(const Style& style, const PressureResult& result);

struct Survey {
  DoctorReport doctor;
  SelftestResult selftest;
  MachineLimits limits;
};

[[nodiscard]] std::string render(const Style& style, const Survey& survey);
[[nodiscard]] std::string survey_page(const Survey& survey);
// What its figures mean, in a few sentences.
[[nodiscard]] std::vector<std::string> survey_lessons(const MachineLimits& limits);

// Pieces of doctor's and selftest's tables that the survey shows too.
[[nodiscard]] std::string machine_heading(const Style& style, const DoctorReport& report);
[[nodiscard]] std::string sources_text(const Style& style, const DoctorReport& report,
                                       bool every_blocker);
[[nodiscard]] Cell verdict_cell(const Check& check);

}  // namespace bytelane
