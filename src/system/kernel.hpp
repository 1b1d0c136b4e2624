#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/event_code.hpp"
#include "base/numbers.hpp"

namespace bytelane {

// One perf_event_open call. Enabled and running times are always asked for.
struct PerfRequest {
  EventCode code;
  int thread = -1;             // 0 = the caller, -1 = every thread on `cpu`
  int cgroup_descriptor = -1;  // in place of `thread`
  int cpu = -1;
  int leader_descriptor = -1;  // a leader starts disabled; a member follows its leader
  bool inherit = false;
  bool enable_on_exec = false;
  bool read_group = false;
};

struct Signal {
  int number = 0;
  bool from_terminal = false;  // then the whole foreground process group has it already
};

// Files, perf calls and the clock, behind an interface so that tests can replace them.
class Kernel {
 public:
  Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  // At least the first `wanted_bytes`, or all of a shorter file.
  [[nodiscard]] virtual std::optional<std::string> read_file(const std::string& path,
                                                             std::size_t wanted_bytes) const = 0;
  [[nodiscard]] virtual bool write_file(const std::string& path, std::string_view text) = 0;
  // None where `path` is no readable directory.
  [[nodiscard]] virtual std::optional<std::vector<std::string>> list_directory(
      const std::string& path) const = 0;

  // These two give a descriptor, or minus errno.
  [[nodiscard]] virtual int open_directory(const std::string& path) = 0;
  [[nodiscard]] virtual int perf_open(const PerfRequest& request) = 0;
  [[nodiscard]] virtual bool perf_enable(int descriptor) = 0;
  // True if the kernel filled exactly `values`.
  [[nodiscard]] virtual bool perf_read(int descriptor, std::span<std::uint64_t> values) = 0;
  // Whether the event's mapped page offers a counter register to user space.
  [[nodiscard]] virtual bool perf_readable_in_user_space(int descriptor) = 0;
  // The event's first page, read-only; null where the kernel gives none.
  [[nodiscard]] virtual const void* perf_map(int descriptor) = 0;
  virtual void perf_unmap(const void* page) = 0;
  virtual void close(int descriptor) = 0;
  // Raises this process's soft limit to its hard limit; false if it was there already.
  virtual bool raise_descriptor_limit() = 0;

  [[nodiscard]] virtual Nanoseconds now() = 0;
  // Sleeps until `deadline` on now()'s clock, or until a signal that a SignalScope holds comes.
  virtual std::optional<Signal> wait_until(Nanoseconds deadline) = 0;
};

[[nodiscard]] Kernel& linux_kernel();

// Owns a descriptor that a Kernel gave, or holds the error that came in its place.
class KernelDescriptor {
 public:
  KernelDescriptor(Kernel& kernel, int descriptor_or_error)
      : kernel_(&kernel), number_(descriptor_or_error) {}
  KernelDescriptor(KernelDescriptor&& other) noexcept
      : kernel_(other.kernel_), number_(std::exchange(other.number_, -1)) {}
  KernelDescriptor& operator=(KernelDescriptor&& other) noexcept {
    std::swap(kernel_, other.kernel_);
    std::swap(number_, other.number_);
    return *this;
  }
  ~KernelDescriptor() {
    if (number_ >= 0) kernel_->close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] int error() const { return number_ < 0 ? -number_ : 0; }

 private:
  Kernel* kernel_;
  int number_;
};

}  // namespace bytelane
