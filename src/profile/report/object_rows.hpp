#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "profile/evidence/evidence.hpp"
#include "profile/report/report.hpp"
#include "profile/symbols/own_code.hpp"

namespace bytelane::profile {

[[nodiscard]] SourcePlace source_place_of(const CodePlace& place);

// Objects as the report shows them: the small blocks from one source line are one row, whichever
// function called that line.
struct ObjectRows {
  std::vector<ObjectRow> rows;                     // the largest share first
  std::vector<std::optional<std::size_t>> row_of;  // for each of the evidence's objects
};

// Those with less than `least_share` are left out, unless no other has more.
[[nodiscard]] ObjectRows object_rows_of(const Evidence& evidence, double least_share);

[[nodiscard]] DataClues clues_about(const DataObject& object);

}  // namespace bytelane::profile
