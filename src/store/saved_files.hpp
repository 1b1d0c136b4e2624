#pragma once

#include <memory>

#include "store/nvlink_import.hpp"

namespace bytelane {

// A recording, perf stat's output, or NVIDIA's tools', recognised by content. "-" is stdin.
[[nodiscard]] std::unique_ptr<SavedRun> open_saved_run(const std::vector<std::string>& paths,
                                                       const ImportRequest& request);
// The same for text that is in memory.
[[nodiscard]] std::unique_ptr<SavedRun> import_texts(const std::vector<NamedText>& files,
                                                     const ImportRequest& request);

}  // namespace bytelane
