#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/dcgm_fields.hpp"
#include "formats/pasted_text.hpp"

namespace bytelane {

// Reads the output of `dcgmi dmon`, a line at a time.
class DmonParser {
 public:
  [[nodiscard]] static bool is_heading(std::string_view line);

  // Throws Error on a line that is not dmon's.
  void add(const PastedLine& line);
  [[nodiscard]] LinkLog& log() { return log_; }

 private:
  struct Column {
    std::optional<DcgmField> field;
    std::size_t most_digits = 0;
  };

  void read_heading(const PastedLine& line);
  void read_row(const PastedLine& line, const std::vector<std::string_view>& cells);

  std::vector<Column> columns_;
  LinkLog log_;
};

}  // namespace bytelane
