#pragma once

#include <string>

#include "analysis/frame.hpp"
#include "views/style.hpp"

namespace bytelane {

struct FrameLayout {
  std::string subject;           // "'make -j8'", "the whole machine"
  Scope scope = Scope::machine;  // the subject's; a row with a wider one says so
  bool sockets_only = false;     // the table leaves out the channels; JSON and CSV never do
  bool gpus_only = false;        // and the links
  bool with_intervals = true;
  bool with_verdict = true;
  std::string chosen_ranks;  // "0,4", where totals cover only these
};

// Turns the frames of one run into text, in order.
class FrameView {
 public:
  FrameView(Style style, FrameLayout layout) : style_(style), layout_(std::move(layout)) {}
  [[nodiscard]] std::string render(const Frame& frame);

 private:
  Style style_;
  FrameLayout layout_;
  bool is_first_ = true;
};

[[nodiscard]] std::string frame_json(const Frame& frame);
[[nodiscard]] std::string frame_csv(const Frame& frame, bool with_heading);
[[nodiscard]] std::string event_table(const Style& style, const Frame& frame,
                                      const FrameLayout& layout, bool with_heading);
[[nodiscard]] std::string link_table(const Style& style, const Frame& frame,
                                     const FrameLayout& layout);
// One sentence on a summary; empty where no limit is known.
[[nodiscard]] std::string dram_verdict(const Frame& frame);
[[nodiscard]] std::string dram_table(const Style& style, const Frame& frame,
                                     const FrameLayout& layout);

}  // namespace bytelane
