#include "cli/metrics_server.hpp"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "base/errors.hpp"
#include "cli/optional/http_clients.hpp"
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
    evhttp_set_max_headers_size(http_.get(), HttpClients::most_unanswered_bytes / 2);
    evhttp_set_max_body_size(http_.get(), 0);
    evhttp_set_cb(
        http_.get(), "/metrics",
        [](evhttp_request* request, void* server) {
          static_cast<HttpMetricsServer*>(server)->answer(request);
        },
        this);
    pace_newcomers(evhttp_bound_socket_get_listener(socket));
    serving_ = worker_.submit([this] {
      serve();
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
  // Accepts one client per turn of the loop, so that the client it replaces is closed before the
  // next comes. After a failed accept it waits for the timer: retrying at once would spin.
  void pace_newcomers(evconnlistener* listener) {
    listener_ = listener;
    evconnlistener_set_error_cb(
        listener, [](evconnlistener* failed, void* /*http*/) { evconnlistener_disable(failed); });
    evhttp_set_bevcb(
        http_.get(),
        [](event_base* events, void* pointer) {
          auto* server = static_cast<HttpMetricsServer*>(pointer);
          evconnlistener_disable(server->listener_);
          server->may_accept_again_ = true;
          return server->clients_.admit(events);
        },
        this);
  }

  void serve() {
    const auto on_look = [](evutil_socket_t /*none*/, short /*what*/, void* server) {
      static_cast<HttpMetricsServer*>(server)->may_accept_again_ = true;
    };
    const std::unique_ptr<event, void (*)(event*)> looks(
        event_new(events_.get(), -1, EV_PERSIST, on_look, this), event_free);
    const timeval between_looks{0, 200'000};
    if (!looks || event_add(looks.get(), &between_looks) != 0) return;
    while (!is_stopping_) {
      event_base_loop(events_.get(), EVLOOP_ONCE);
      clients_.drop_closed_and_flooding();
      if (std::exchange(may_accept_again_, false)) evconnlistener_enable(listener_);
    }
  }

  void answer(evhttp_request* request) {
    clients_.note_request_of(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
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
  HttpClients clients_;
  evconnlistener* listener_ = nullptr;
  bool may_accept_again_ = false;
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
