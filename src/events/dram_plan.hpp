#pragma once

#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "events/controller_table.hpp"
#include "system/machine.hpp"

namespace bytelane {

enum class DramDetail : std::uint8_t { socket, channel, rank, bank };
enum class DramSource : std::uint8_t { controllers, resctrl, estimate };

struct DramRequest {
  DramDetail detail = DramDetail::channel;  // channels are counted even for `socket`
  std::vector<int> ranks;                   // empty = all
  std::vector<DramSource> sources{DramSource::controllers};  // the first that the machine has
  std::vector<ControllerTable> users_tables;
  bool with_groups = false;      // resctrl's
  bool with_row_buffer = false;  // and the read queue
  bool with_clock = false;       // to learn the DIMMs' speed
};

// Adds the machine's total, each socket's, each channel's and what `request` asks for below them.
// Where there is nothing to count, the total alone, with the reason. Throws Error for a bad rank.
void add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request);
// For those to whom DRAM is one source of several: unreadable files cost only its rows.
void try_add_dram_rows(Plan& plan, const Machine& machine, const DramRequest& request = {});

// One line on the controllers that a plan counts.
[[nodiscard]] std::string describe_controllers(const Machine& machine, const Plan& plan);

}  // namespace bytelane
