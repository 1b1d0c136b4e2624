#include "events/libpfm.hpp"

// Compiled in place of libpfm.cpp when BYTELANE_LIBPFM is off.
namespace bytelane {

std::optional<Definition> find_libpfm_definition(const Machine& /*machine*/,
                                                 const std::string& /*name*/) {
  return std::nullopt;
}

std::vector<Definition> libpfm_definitions(const Machine& /*machine*/) { return {}; }

}  // namespace bytelane
