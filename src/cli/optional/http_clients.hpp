#pragma once

#include <event2/bufferevent.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace bytelane::cli {

// Bounds what an evhttp server's clients can hold, which libevent 2.1 does not: it accepts until
// the descriptors run out, and reads on while an answer waits to be sent. A new client replaces the
// one that has been silent longest, so that idle ones cannot keep a scrape out.
class HttpClients {
 public:
  static constexpr std::size_t most_unanswered_bytes = std::size_t{32} << 10U;

  // Leaves at least half of the descriptors that are free now to the rest of the program.
  HttpClients();

  // For evhttp_set_bevcb.
  [[nodiscard]] bufferevent* admit(event_base* events);
  void note_request_of(const bufferevent* client);
  // After each turn of the event loop, in which a client's input grows by one read at most.
  void drop_closed_and_flooding();

 private:
  // A reference of our own, since evhttp does not say when it frees a client that asked nothing.
  using Client = std::unique_ptr<bufferevent, int (*)(bufferevent*)>;

  std::size_t most_clients_;
  std::vector<Client> clients_;  // the longest silent first
};

}  // namespace bytelane::cli
