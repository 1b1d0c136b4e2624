#pragma once

#include <set>
#include <string>
#include <string_view>

#include "formats/link_log.hpp"
#include "formats/pasted_text.hpp"

namespace bytelane {

// Reads dcgm-exporter's pages, a line at a time. A series that comes again starts a new page.
class ExporterParser {
 public:
  [[nodiscard]] static bool is_own(std::string_view line);

  // Throws Error on a line that is no metric, and on a second host's.
  void add(const PastedLine& line);
  [[nodiscard]] LinkLog& log() { return log_; }

 private:
  std::set<std::string> series_;  // of the current page
  std::set<std::string> stored_;  // the same, without the labels that repeat a GPU
  std::string host_;
  LinkLog log_;
};

}  // namespace bytelane
