#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bytelane::model {

extern const std::string_view dram_presets_json;  // data/dram.json

struct PublishedMapping {
  std::string name;
  std::string device;
  std::string bits;  // as a user would write them
  std::string source;
  std::string caveat;
};

[[nodiscard]] const std::vector<PublishedMapping>& published_mappings();

}  // namespace bytelane::model
