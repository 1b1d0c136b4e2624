#pragma once

#include <string>
#include <vector>
#include "analysis/finding.hpp"
#include "analysis/parts.hpp"

namespace bytelane {

struct Source;

// The rows of one interval, or of a whole run. Each source's are a part.
struct Frame : Parts {
  std::string label;
  bool is_summary = false;
  // Too short to have a rate of its own, like the moment between the last tick and a command's
  // exit.
  bool is_too_short = false;
  bool is_timed = true;    // else the times only count samples
  double end_seconds = 0;  // since counting began
  double seconds = 0;
  int runs = 1;
  std::vector<const Source*> sources;  // that are in the run
  std::vector<Finding> findings;
  bool has_result = false;            // without one, a command has failed
  bool has_unchecked_places = false;  // whose health was not seen
};

}  // namespace bytelane
