#include "cli/metrics_server.hpp"

#include <httplib.h>

#include <mutex>

#include "base/errors.hpp"
#include "system/worker.hpp"

namespace bytelane::cli {
namespace {

class HttpMetricsServer : public MetricsServer {
 public:
  HttpMetricsServer(const std::string& host, int port) : port_(port) {
    server_->Get("/metrics", [page = page_](const httplib::Request&, httplib::Response& response) {
      page->answer(response);
    });
    server_->Get("/", [](const httplib::Request&, httplib::Response& response) {
      response.set_redirect("/metrics");
    });
    // Without this, the library lets two servers share a port.
    server_->set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // A connection holds a thread, so none is kept open, and a slow one is dropped.
    server_->set_keep_alive_max_count(1)
        .set_keep_alive_timeout(2)
        .set_read_timeout(2)
        .set_write_timeout(5)
        .set_payload_max_length(0);
    errno = 0;
    if (port == 0) port_ = server_->bind_to_any_port(host);
    if (port == 0 ? port_ < 0 : !server_->bind_to_port(host, port)) {
      throw system_failure(fmt::format("cannot listen on {}:{}", host, port),
                           errno == 0 ? EADDRNOTAVAIL : errno);
    }
    listening_ = worker_.submit([server = server_] { return server->listen_after_bind(); });
    while (!server_->is_running() &&
           listening_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    }
  }
  HttpMetricsServer(const HttpMetricsServer&) = delete;
  HttpMetricsServer& operator=(const HttpMetricsServer&) = delete;
  // A client that trickles is left behind.
  ~HttpMetricsServer() override {
    server_->stop();
    listening_.wait_for(std::chrono::seconds(3));
  }

  [[nodiscard]] int port() const override { return port_; }

  void publish(std::string text) override {
    const std::scoped_lock lock(page_->mutex);
    page_->text = std::move(text);
  }

 private:
  struct Page {
    std::mutex mutex;
    std::string text;

    void answer(httplib::Response& response) {
      const std::scoped_lock lock(mutex);
      if (text.empty()) response.status = 503;
      response.set_content(text.empty() ? "the first interval has not ended\n" : text,
                           "text/plain; version=0.0.4; charset=utf-8");
    }
  };

  std::shared_ptr<Page> page_ = std::make_shared<Page>();
  std::shared_ptr<httplib::Server> server_ = std::make_shared<httplib::Server>();
  int port_;
  Worker worker_;
  std::future<bool> listening_;
};

}  // namespace

std::unique_ptr<MetricsServer> start_metrics_server(const std::string& host, int port) {
  return std::make_unique<HttpMetricsServer>(host, port);
}

}  // namespace bytelane::cli
