#pragma once

#include <string>
#include <vector>

#include "events/controller_table.hpp"
#include "sources/dram/dram_plan_types.hpp"
#include "system/machine.hpp"

namespace bytelane {

enum class DramDetail : std::uint8_t { socket, channel, rank, bank };
enum class DramSource : std::uint8_t { controllers, resctrl, estimate };

struct DramRequest {
  DramDetail detail = DramDetail::channel;  // channels are counted even for `socket`
  std::vector<int> ranks;                   // empty = all
  std::vector<DramSource> sources{DramSource::controllers,
                                  DramSource::resctrl};  // the first that works
  std::vector<ControllerTable> users_tables;
  bool with_groups = false;      // resctrl's
  bool with_row_buffer = false;  // and the read queue
  bool with_clock = false;       // to learn the DIMMs' speed
  std::optional<double> stated_peak;
  std::optional<std::string> dimms_path;
  bool is_required = false;  // if false, an error only leaves DRAM unmeasured
};

// Adds the machine's total, each socket's, each channel's and what `request` asks for below them.
// Where there is nothing to count, the total alone, with the reason.
void add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request);
// The memory controllers alone, without limits.
[[nodiscard]] Plan plan_controllers(const Machine& machine,
                                    DramDetail detail = DramDetail::channel);

// One line on the controllers that a plan counts.
[[nodiscard]] std::string describe_controllers(const Machine& machine, const Plan& plan);

}  // namespace bytelane
