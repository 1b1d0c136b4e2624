#include "views/cells.hpp"

#include "base/units.hpp"

namespace bytelane {

Cell rate_cell(const std::optional<double>& bytes_per_second) {
  return {bytes_per_second ? format_fixed(*bytes_per_second / 1e9, 2) : "-"};
}

Cell status_cell(Status status) {
  static constexpr std::array tones{Tone::good, Tone::doubtful, Tone::faint,
                                    Tone::bad,  Tone::faint,    Tone::doubtful};
  return {name_of(status), tones.at(static_cast<std::size_t>(status))};
}

Cell unused_cell() { return {"unused", Tone::faint}; }

}  // namespace bytelane
