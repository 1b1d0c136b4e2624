#include "system/worker.hpp"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>

namespace bytelane {
namespace {

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old_mask_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr); }

 private:
  sigset_t old_mask_{};
};

}  // namespace

struct Worker::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<Delivery()>> jobs;
  bool is_busy = false;
  bool is_closed = false;

  void serve() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return is_closed || !jobs.empty(); });
      if (is_closed) return;
      const auto job = std::move(jobs.front());
      jobs.pop_front();
      is_busy = true;
      lock.unlock();
      const Delivery deliver = job();
      lock.lock();
      is_busy = false;
      deliver();
    }
  }
};

Worker::Worker() : queue_(std::make_shared<Queue>()) {
  const AllSignalsBlocked inherited;
  thread_ = std::thread([queue = queue_] { queue->serve(); });
}

Worker::~Worker() {
  std::unique_lock lock(queue_->mutex);
  queue_->is_closed = true;
  const bool is_busy = queue_->is_busy;
  lock.unlock();
  queue_->changed.notify_one();
  if (is_busy) {
    thread_.detach();
  } else {
    thread_.join();
  }
}

void Worker::enqueue(std::function<Delivery()> job) {
  {
    const std::scoped_lock lock(queue_->mutex);
    queue_->jobs.push_back(std::move(job));
  }
  queue_->changed.notify_one();
}

}  // namespace bytelane
