#pragma once

#include "compare/gates.hpp"
#include "compare/outliers.hpp"
#include "views/table.hpp"

namespace bytelane::compare {

// What a person reads, before it is laid out for a terminal, as Markdown or as HTML.
struct Sheet {
  std::string headline;
  std::vector<std::string> introduction;
  std::string alignments;  // as Table takes them
  std::vector<std::string> heading;
  std::vector<std::vector<Cell>> rows;
  struct Remark {
    std::string lead;  // "warning"
    std::string text;
    std::string fix;
    Severity severity = Severity::note;
  };
  std::vector<Remark> remarks;
  struct Bar {
    std::string label;
    Change change;
    Cell verdict;
  };
  std::vector<Bar> bars;  // one for each row
  bool has_failed_gate = false;
};

[[nodiscard]] Sheet sheet_of(const Comparison& comparison, const std::vector<GateResult>& gates);
[[nodiscard]] Sheet sheet_of(const OutlierReport& report);
// Only what CSV has no place for.
[[nodiscard]] std::string remarks_text(const Style& style, const Sheet& sheet);
[[nodiscard]] std::string terminal_text(const Style& style, const Sheet& sheet);
[[nodiscard]] std::string markdown(const Sheet& sheet);
[[nodiscard]] std::string sheet_page(const Sheet& sheet);

// JSON or CSV.
[[nodiscard]] std::string for_programs(const Style& style, const Comparison& comparison,
                                       const std::vector<GateResult>& gates);
[[nodiscard]] std::string for_programs(const Style& style, const OutlierReport& report);

}  // namespace bytelane::compare
