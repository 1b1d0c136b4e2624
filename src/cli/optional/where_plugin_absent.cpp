#include "base/errors.hpp"
#include "cli/where.hpp"

namespace bytelane::cli {

int run_where_plugin(const Arguments& /*arguments*/, const Environment& /*environment*/) {
  throw unavailable({"this build has no 'where' command",
                     "use the .deb or the release preset, on x86-64 or arm64; a static program "
                     "cannot load the libraries that where needs"});
}

}  // namespace bytelane::cli
