#include "sources/nvlink/link_expectations.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"

namespace bytelane {
namespace {

struct BoardModule {
  std::string_view name_part;
  int links;
  bool uses_every_port;  // where it is behind switches
};

// From documents and public captures. Newer modules do not have "SXM" in their names.
constexpr auto board_modules = std::to_array<BoardModule>({{"p100 sxm", 4, false},
                                                           {"v100 sxm", 6, false},
                                                           {"a100 sxm", 12, true},
                                                           {"a800 sxm", 8, false},
                                                           {"h100 80gb hbm3", 18, true},
                                                           {"nvidia h200 ", 18, true},
                                                           {"nvidia h800 ", 8, false},
                                                           {"nvidia b200 ", 18, true},
                                                           {"nvidia gb200 ", 18, true}});
// A board of four uses every port too. Fewer may be a virtual machine's part of such a board.
constexpr int least_gpus_of_a_board = 4;

// " tesla v100 pcie 32gb "
std::string spaced_name(std::string_view name) {
  std::string spaced = " " + lower_case(name) + " ";
  std::ranges::replace(spaced, '-', ' ');
  return spaced;
}

// A card has links only if a bridge is put on it.
bool is_card(std::string_view name) {
  static constexpr std::array marks{" pcie ",  " nvl ", " rtx ", " quadro ", " geforce ",
                                    " titan ", " a30 ", " a40 ", " active "};
  const std::string spaced = spaced_name(name);
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(spaced, mark); });
}

const BoardModule* board_module_of(std::string_view name) {
  if (is_card(name)) return nullptr;
  const std::string spaced = spaced_name(name);
  for (const BoardModule& known : board_modules) {
    if (contains(spaced, known.name_part)) return &known;
  }
  return nullptr;
}

bool may_be_same_model(const GpuPlan& one, const GpuPlan& other) {
  return one.name == other.name || one.name == unnamed_gpu;
}

bool is_named_as_peer(const GpuPlan& gpu, const std::vector<GpuPlan>& gpus) {
  return std::ranges::any_of(gpus, [&](const GpuPlan& other) {
    return std::ranges::count(other.links, std::optional(gpu.index), &LinkPlan::peer_gpu) > 0;
  });
}

bool is_half_of_a_pair(const GpuPlan& gpu) {
  std::set<std::optional<int>> peers;
  for (const LinkPlan& link : gpu.links) {
    if (link.active) peers.insert(link.peer_gpu);
  }
  return peers.size() == 1 && peers.begin()->has_value();
}

bool may_be_unbridged(const GpuPlan& gpu, const GpuPlan& best, const std::vector<GpuPlan>& gpus) {
  if (active_links(gpu) > 0 || is_named_as_peer(gpu, gpus)) return false;
  if (is_board_module(best.name) || contains(best.name, "SXM")) return false;
  return is_card(best.name) || is_half_of_a_pair(best);
}

// NVML and nvidia-smi may leave a dead link out, as they do one that never existed.
void expect_link(GpuPlan& gpu, int index) {
  const bool is_listed = find_link(gpu, index).has_value();
  if (!is_listed && !gpu.lists_all_links) return;
  LinkPlan& link = link_at(gpu, index);
  link.active = link.active && is_listed;
  link.expected = true;
}

// For links that are down on every GPU alike, as after a switch or the fabric manager has failed.
void expect_links_of_model(GpuPlan& gpu, std::ptrdiff_t gpus_of_model, int most_active) {
  const BoardModule* model = board_module_of(gpu.name);
  if (model == nullptr) return;
  const bool has_switch = std::ranges::count(gpu.links, PeerKind::nvswitch, &LinkPlan::peer) > 0;
  // A virtual machine that is given one GPU has no links.
  const bool is_cut_off = most_active == 0 && gpus_of_model > 1;
  if (is_cut_off || (model->uses_every_port && has_switch)) {
    for (int index = 0; index < model->links; ++index) expect_link(gpu, index);
  } else if (model->uses_every_port && gpus_of_model >= least_gpus_of_a_board) {
    for (LinkPlan& link : gpu.links) link.expected = link.expected || link.index < model->links;
  }
}

// A virtual machine may get half of a cube mesh, whose GPUs then lack the links to the other half.
bool is_part_of_a_mesh(const GpuPlan& gpu, const GpuPlan& best, std::ptrdiff_t gpus_of_model) {
  const BoardModule* model = board_module_of(best.name);
  return model != nullptr && model->links <= 6 && gpus_of_model <= least_gpus_of_a_board &&
         active_links(best) < model->links && active_links(gpu) + 1 >= active_links(best) &&
         active_links(gpu) > 0;
}

}  // namespace

void expect_links(std::vector<GpuPlan>& gpus) {
  for (GpuPlan& gpu : gpus) {
    if (gpu.in_mig_mode) continue;
    const GpuPlan* best = &gpu;
    std::ptrdiff_t gpus_of_model = 0;
    for (const GpuPlan& other : gpus) {
      if (!may_be_same_model(gpu, other) || other.in_mig_mode) continue;
      ++gpus_of_model;
      if (active_links(other) > active_links(*best)) best = &other;
    }
    expect_links_of_model(gpu, gpus_of_model, active_links(*best));
    if (best == &gpu || may_be_unbridged(gpu, *best, gpus) ||
        is_part_of_a_mesh(gpu, *best, gpus_of_model))
      continue;
    for (const LinkPlan& link : best->links) {
      if (link.active) expect_link(gpu, link.index);
    }
  }
}

bool is_board_module(std::string_view gpu_name) { return board_module_of(gpu_name) != nullptr; }

Reason why_no_links(const GpuPlan& gpu) {
  if (gpu.in_mig_mode) {
    return {"the GPU is in MIG mode, which turns NVLink off",
            "to use NVLink, leave MIG mode: sudo nvidia-smi -mig 0"};
  }
  if (gpu.links.empty()) return {gpu.name + " has no NVLink here"};
  return {fmt::format("none of the GPU's {} NVLinks is active", gpu.links.size()),
          "a PCIe card needs an NVLink bridge, and an NVSwitch board needs the fabric manager "
          "running; a virtual machine that has one GPU has no links"};
}

}  // namespace bytelane
