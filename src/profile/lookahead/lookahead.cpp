#include "profile/lookahead/lookahead.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/units.hpp"
#include "profile/lookahead/collector.hpp"
#include "system/affinity.hpp"
#include "system/processes.hpp"
#include "system/topology.hpp"

namespace bytelane::profile {
namespace {

using std::chrono::milliseconds;

double measure_ticks_per_nanosecond([[maybe_unused]] Kernel& kernel) {
#ifdef __x86_64__
  // Reads the TSC and the clock together. The quickest of several tries was not interrupted.
  const auto read_both = [&] {
    std::pair<double, Nanoseconds> best;
    std::uint64_t shortest = ~0ULL;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const std::uint64_t before = __builtin_ia32_rdtsc();
      const Nanoseconds time = kernel.now();
      const std::uint64_t taken = __builtin_ia32_rdtsc() - before;
      if (taken < shortest) best = {static_cast<double>(before), time};
      shortest = std::min(shortest, taken);
    }
    return best;
  };
  const auto start = read_both();
  usleep(200);
  const auto end = read_both();
  return (end.first - start.first) / static_cast<double>((end.second - start.second).count());
#else
  throw unavailable({"look-ahead works only on x86-64", "use --sampler timer"});
#endif
}

void add_notes(Evidence& evidence, const Ring& ring) {
  if (const std::uint64_t lost = ring.lost_records; lost > 0) {
    evidence.notes.push_back({"records_lost", Severity::warning, "the sampler",
                              fmt::format("{} records of samples and allocations were lost, "
                                          "because they came faster than bytelane could read them",
                                          format_count(static_cast<double>(lost))),
                              "leave one CPU free for bytelane"});
  }
  if (ring.sandboxed_processes > 0) {
    evidence.notes.push_back({"sandboxed", Severity::warning, "the command",
                              "it entered a seccomp sandbox, where look-ahead is not safe, and was "
                              "not sampled after that",
                              "use --sampler timer, which runs nothing inside the program"});
  } else if (evidence.unsampled_share >= 0.2 &&
             evidence.unsampled_share * evidence.cpu_seconds.value_or(0) > 0.1) {
    evidence.notes.push_back(
        {"not_sampled", Severity::warning, "the command",
         fmt::format("look-ahead could not sample {} of its CPU time. It misses child processes "
                     "that are statically linked, written in Go or built with a sanitizer, and "
                     "those that change user, drop LD_PRELOAD or end within a few milliseconds",
                     format_percent(evidence.unsampled_share)),
         "use --sampler timer, which needs no preloading"});
  }
}

}  // namespace

LookaheadRun::LookaheadRun(Kernel& kernel, const std::string& agent_path)
    : kernel_(&kernel),
      agent_file_(open(agent_path.c_str(), O_RDONLY | O_CLOEXEC)),
      agent_path_(agent_path),
      ticks_per_nanosecond_(measure_ticks_per_nanosecond(kernel)) {
  if (!agent_file_.is_open()) {
    throw unavailable({fmt::format("cannot read {}: {}", agent_path, errno_text(errno)),
                       "install bytelane again, or use --sampler timer"});
  }
  // LD_PRELOAD has no way to escape these characters.
  if (agent_path.find_first_of(" :$") != std::string::npos) {
    agent_path_ = fmt::format("/proc/{}/fd/{}", getpid(), agent_file_.number());
  }
  reader_.ring().ticks_per_microsecond =
      static_cast<std::uint64_t>(std::llround(ticks_per_nanosecond_ * 1000));
}

// Ours comes first, so that it sees the calls to a preloaded allocator.
std::vector<std::string> LookaheadRun::variables() const {
  const char* others = std::getenv("LD_PRELOAD");
  return {fmt::format("LD_PRELOAD={}{}{}", agent_path_, others == nullptr ? "" : ":",
                      others == nullptr ? "" : others),
          fmt::format("{}={}", ring_variable, reader_.path())};
}

Evidence LookaheadRun::sample(Binaries& binaries, ChildProcess& command) {
  const Machine machine(*kernel_);
  CoreFacts core{ticks_per_nanosecond_};
  for (const CacheLevel& cache : caches_of(machine, allowed_cpus().front())) {
    if (cache.level == 2) core.l2_bytes = cache.size_bytes;
  }
  Collector collector(
      binaries,
      [&](int id) { return machine.read_bytes(fmt::format("/proc/{}/maps", id)).value_or(""); },
      core);
  const auto add = [&](const Record& record) { collector.add(record); };
  Ring& ring = reader_.ring();

  const Nanoseconds start = kernel_->now();
  Nanoseconds roll_call = start;
  command.start();
  while (!command.status()) {
    const bool is_busy = reader_.drain(add, false) > (64U << 10U);
    if (kernel_->now() - roll_call > milliseconds(500)) {
      roll_call = kernel_->now();
      collector.processes().call_roll([&](int id) { return is_running(machine, id); });
    }
    const auto signal = kernel_->wait_until(kernel_->now() + milliseconds(is_busy ? 1 : 10));
    if (signal && signal->number != SIGCHLD) command.forward(*signal);
  }
  const double seconds = to_seconds(kernel_->now() - start);
  ring.is_closed = true;
  reader_.drain(add, true);

  Evidence evidence = collector.conclude(command.cpu_seconds(), command.kernel_seconds());
  evidence.seconds = seconds;
  if (evidence.bursts) {
    evidence.bursts->own_seconds =
        static_cast<double>(ring.own_ticks) / ticks_per_nanosecond_ / 1e9;
  }
  add_notes(evidence, ring);
  return evidence;
}

}  // namespace bytelane::profile
