#pragma once

#include <functional>
#include <future>
#include <memory>
#include <thread>

namespace bytelane {

// A thread for calls that may never return. It takes no signals, nor do threads that it starts.
class Worker {
 public:
  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Leaves a running job behind, so a job must own all that it uses.
  ~Worker();

  // Jobs run in order.
  template <typename Job>
  [[nodiscard]] auto submit(Job job) {
    std::promise<decltype(job())> promise;
    auto result = promise.get_future();
    auto shared = std::make_shared<decltype(promise)>(std::move(promise));
    enqueue([job = std::move(job), shared]() mutable -> Delivery {
      try {
        return [shared, value = job()]() mutable { shared->set_value(std::move(value)); };
      } catch (...) {
        return [shared, error = std::current_exception()] { shared->set_exception(error); };
      }
    });
    return result;
  }

 private:
  // Handing over a result is a step of its own, so that whoever has it finds the worker idle.
  using Delivery = std::function<void()>;
  struct Queue;

  void enqueue(std::function<Delivery()> job);

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

}  // namespace bytelane
