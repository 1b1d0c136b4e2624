#pragma once

#include <map>
#include <string>

namespace bytelane {

// A ustar archive of files by path, with no owner or time. Throws Error on a path too long for it.
[[nodiscard]] std::string tar_archive(const std::map<std::string, std::string>& files);

}  // namespace bytelane
