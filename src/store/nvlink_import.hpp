#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/plan.hpp"
#include "analysis/snapshot.hpp"
#include "formats/link_log.hpp"

namespace bytelane {

struct NamedText {
  std::string name;
  std::string text;
};

struct ImportRequest {
  std::optional<Nanoseconds> interval;
  LinkAssumptions links;
  std::vector<int> gpus;  // none = all
};

// The saved output of dcgmi dmon, dcgm-exporter and nvidia-smi nvlink, as a plan and its snapshots.
class NvlinkImport {
 public:
  // Each file is recognised by its content. Throws Error, with the line, on anything else.
  NvlinkImport(const std::vector<NamedText>& files, const ImportRequest& request);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  // At least two.
  [[nodiscard]] std::size_t snapshots() const { return log_.moments.size(); }
  [[nodiscard]] Snapshot snapshot(std::size_t index) const;

 private:
  Plan plan_;
  LinkLog log_;
  Nanoseconds interval_;
};

}  // namespace bytelane
