#pragma once

#include <optional>
#include <span>

#include "profile/report/report.hpp"
#include "profile/symbols/data_types.hpp"

namespace bytelane::profile {

// What is wrong with a site's access pattern, and the fix; none if the pattern is not known.
[[nodiscard]] std::optional<Finding> advise_on_misses(const SiteRow& site, const ObjectRow& object,
                                                      const DataNames& names);
[[nodiscard]] Finding advise_on_sharing(bool is_false_sharing, std::span<const SharingRow> threads);

}  // namespace bytelane::profile
