#include "base/errors.hpp"
#include "cli/metrics_server.hpp"

namespace bytelane::cli {

std::unique_ptr<MetricsServer> start_metrics_server(const std::string& /*host*/, int /*port*/) {
  throw unavailable({"this build has no HTTP server", "use the release build"});
}

}  // namespace bytelane::cli
