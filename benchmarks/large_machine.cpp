// The CPU time to plan, open and sample `stat -a` on scripted machines of up to 1,024 CPUs and 96
// channels. The fake kernel's own time is in it.
#include <fmt/format.h>

#include <ctime>
#include <stdexcept>

#include "cli/command.hpp"
#include "support/fake_kernel.hpp"
#include "support/machines.hpp"

namespace {

double cpu_milliseconds(int sockets, const char* seconds) {
  bytelane::test::FakeKernel kernel;
  kernel.files = bytelane::test::x86_machine(
      {.model = 0xad, .sockets = sockets, .cpus_per_socket = 128, .boxes = 12});
  const std::clock_t start = std::clock();
  const int status = bytelane::cli::run(
      {"stat", "-a", "--interval", "1", "--duration", seconds, "-o", "/dev/null"},
      {.kernel = &kernel});
  if (status != 0) throw std::runtime_error("stat failed");
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a failure may end a benchmark
int main() {
  cpu_milliseconds(1, "1");  // parses the tables
  for (const int sockets : {1, 2, 4, 8}) {
    const double once = cpu_milliseconds(sockets, "1");
    fmt::print("{:4} CPUs: {:6.1f} ms to start, {:5.2f} ms a tick\n", 128 * sockets, once,
               (cpu_milliseconds(sockets, "101") - once) / 100);
  }
}
