#include "cli/metrics_server.hpp"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <atomic>
#include <mutex>

#include "base/errors.hpp"
#include "system/worker.hpp"

namespace bytelane::cli {
namespace {

// libevent, since a slow client then holds no thread, and since it brings no TLS library for every
// other command to load.
class HttpMetricsServer : public MetricsServer {
 public:
  HttpMetricsServer(const std::string& host, int port) {
    event_set_log_callback([](int /*severity*/, const char* /*message*/) {});
    errno = 0;
    evhttp_bound_socket* socket =
        http_ ? evhttp_bind_socket_with_handle(http_.get(), host.c_str(),
                                               static_cast<std::uint16_t>(port))
              : nullptr;
    if (socket == nullptr) {
      throw system_failure(fmt::format("cannot listen on {}:{}", host, port),
                           errno == 0 ? EADDRNOTAVAIL : errno);
    }
    // Connections inherit it. Else the end of each page would wait for a delayed acknowledgement.
    const int yes = 1;
    setsockopt(evhttp_bound_socket_get_fd(socket), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    sockaddr_in6 address{};  // whose port is where IPv4's is
    socklen_t size = sizeof address;
    getsockname(evhttp_bound_socket_get_fd(socket), reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin6_port);

    evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET);
    evhttp_set_timeout(http_.get(), 120);
    evhttp_set_max_headers_size(http_.get(), 1 << 16);
    evhttp_set_max_body_size(http_.get(), 0);
    evhttp_set_cb(
        http_.get(), "/metrics",
        [](evhttp_request* request, void* server) {
          static_cast<HttpMetricsServer*>(server)->answer(request);
        },
        this);
    serving_ = worker_.submit([this] {
      const timeval between_looks{0, 200'000};
      while (!is_stopping_) {
        event_base_loopexit(events_.get(), &between_looks);
        event_base_dispatch(events_.get());
      }
      return true;
    });
  }
  HttpMetricsServer(const HttpMetricsServer&) = delete;
  HttpMetricsServer& operator=(const HttpMetricsServer&) = delete;
  ~HttpMetricsServer() override {
    is_stopping_ = true;
    serving_.wait();
  }

  [[nodiscard]] int port() const override { return port_; }

  void publish(std::string page) override {
    const std::scoped_lock lock(mutex_);
    page_ = std::move(page);
  }

 private:
  void answer(evhttp_request* request) {
    std::unique_lock lock(mutex_);
    const bool is_ready = !page_.empty();
    evbuffer_add(evhttp_request_get_output_buffer(request), page_.data(), page_.size());
    lock.unlock();
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
                      "text/plain; version=0.0.4; charset=utf-8");
    evhttp_send_reply(request, is_ready ? HTTP_OK : HTTP_SERVUNAVAIL,
                      is_ready ? "OK" : "No interval has ended yet", nullptr);
  }

  std::unique_ptr<event_base, void (*)(event_base*)> events_{event_base_new(), event_base_free};
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_{events_ ? evhttp_new(events_.get()) : nullptr,
                                                   evhttp_free};
  int port_ = 0;
  std::mutex mutex_;
  std::string page_;
  std::atomic<bool> is_stopping_ = false;
  Worker worker_;
  std::future<bool> serving_;
};

}  // namespace

std::unique_ptr<MetricsServer> start_metrics_server(const std::string& host, int port) {
  return std::make_unique<HttpMetricsServer>(host, port);
}

}  // namespace bytelane::cli
