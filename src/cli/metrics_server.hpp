#pragma once

#include <memory>
#include <string>

namespace bytelane::cli {

// Serves the latest page at /metrics, on threads of its own, so that no client can stall the
// caller.
class MetricsServer {
 public:
  MetricsServer() = default;
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  virtual ~MetricsServer() = default;

  [[nodiscard]] virtual int port() const = 0;
  virtual void publish(std::string page) = 0;
};

// Port 0 is any free one. Throws Error if the address cannot be had, or this build has no HTTP.
[[nodiscard]] std::unique_ptr<MetricsServer> start_metrics_server(const std::string& host,
                                                                  int port);

}  // namespace bytelane::cli
