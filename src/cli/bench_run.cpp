#include "cli/bench_run.hpp"

#include <unistd.h>

#include "system/affinity.hpp"
#include "views/findings_view.hpp"

namespace bytelane::cli {

BenchRun::BenchRun(const Arguments& arguments, const Environment& environment, const Effort& effort)
    : machine_(*environment.kernel),
      output_(arguments, environment),
      error_descriptor_(environment.error_descriptor),
      shares_terminal_(!arguments.command.empty()),
      bench_(*environment.kernel, machine_, allowed_cpus(), effort,
             [this](const std::string& step) { show(step); }) {}

int BenchRun::finish(const std::string& results, const std::vector<Finding>& findings, int status) {
  clear_progress();
  output_.finish(results);
  if (style().format == Format::csv && !output_.is_error_stream()) {
    static_cast<void>(write_all(error_descriptor_, findings_text({}, findings)));
  }
  const auto signal = bench_.stop_signal();
  return signal ? exit_status::signalled + *signal : status;
}

// Progress may be lost, so failed writes are no error.
void BenchRun::show(const std::string& step) {
  if (isatty(error_descriptor_) == 0) return;
  clear_progress();
  is_showing_ = !shares_terminal_;
  static_cast<void>(write_all(
      error_descriptor_, shares_terminal_ ? "bytelane: " + step + "\n" : "\rMeasuring " + step));
}

void BenchRun::clear_progress() noexcept {
  if (std::exchange(is_showing_, false)) {
    static_cast<void>(write_all(error_descriptor_, "\r\x1b[K"));
  }
}

}  // namespace bytelane::cli
