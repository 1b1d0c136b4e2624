#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/link_log.hpp"
#include "formats/pasted_text.hpp"

namespace bytelane {

// Reads the output of `nvidia-smi nvlink` with -s, -gt d or -gt r, in any mixture.
class SmiParser {
 public:
  [[nodiscard]] static bool is_heading(std::string_view line);

  // Throws Error on a line that is none of theirs.
  void add(const PastedLine& line);
  // The nth raw snapshot is taken to belong with the nth payload snapshot.
  [[nodiscard]] LinkLog counters() const;
  [[nodiscard]] bool has_raw_and_payload() const;
  // Every GPU with its links: those that -s shows, or else those with counters.
  [[nodiscard]] std::vector<GpuPlan> gpus() const;

 private:
  // The lines under one GPU's heading.
  struct Block {
    int gpu = 0;
    std::string name;
    std::map<int, std::optional<double>> speeds;  // none = inactive
    bool has_no_links = false;
    std::map<int, LinkSample> counters;
    bool has_payload = false;
    bool has_raw = false;
    bool has_hole = false;      // "..." stands among its lines
    bool may_be_short = false;  // or after them

    [[nodiscard]] bool is_status() const { return !speeds.empty() || has_no_links; }
    [[nodiscard]] std::size_t links() const { return speeds.size() + counters.size(); }
  };

  void read_heading(const PastedLine& line);
  [[nodiscard]] bool read_link(const PastedLine& line);
  [[nodiscard]] bool is_whole(const Block& block) const;

  std::vector<Block> blocks_;
  std::map<int, std::string> uuids_;
  std::map<std::pair<std::string, bool>, std::size_t> most_links_;  // by model, and is_status()
};

// Parses one run's whole output.
[[nodiscard]] SmiParser parse_smi_output(std::string_view output);

}  // namespace bytelane
