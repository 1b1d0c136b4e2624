// Uses the library inside the ARM rigs and prints what it saw as JSON. tests/arm_rig judges that.
#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "bytelane/counters.hpp"
#include "bytelane/cycles.hpp"
#include "bytelane/regions.hpp"
#include "system/affinity.hpp"

namespace {

using namespace bytelane;
using Words = std::vector<std::string>;

std::atomic<unsigned> allocations;
std::atomic<unsigned> locks;
std::atomic<bool> must_stop;

// Two instructions a turn, and one turn more than asked for.
[[gnu::noinline]] void loop(unsigned long turns) {
  ++turns;
#if defined(__arm__) || defined(__aarch64__)
  asm volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
#else
  asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

std::int64_t clock_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (std::int64_t{time.tv_sec} * 1'000'000'000) + time.tv_nsec;
}

CycleMode mode_called(const std::string& name) {
  return name == "direct" ? CycleMode::direct : CycleMode::automatic;
}

template <typename Work>
[[gnu::noinline]] double instructions_of(Counters& counters, Work work) {
  counters.reset();
  counters.start();
  work();
  counters.stop();
  return counters.read().front().value.value_or(-1);
}

[[gnu::noinline]] void loop_in_region(Profile& profile, std::string_view name,
                                      unsigned long turns) {
  const Region region(profile, name, turns);
  loop(turns);
}

void exact(const Words& words) {
  const unsigned long turns = std::stoul(words.at(0));
  Counters counters("instructions:u");
  std::vector<double> counts;
  for (const unsigned long each : {0UL, turns}) {
    counts.push_back(instructions_of(counters, [each] { loop(each); }));
  }
  fmt::print(R"({{"empty":{},"loop":{},"read_path":"{}"}})"
             "\n",
             counts[0], counts[1], name_of(counters.read_path()));
  Profile profile("instructions:u");
  loop_in_region(profile, "empty", 0);
  loop_in_region(profile, "loop", turns);
  for (int turn = 0; turn < 1000; ++turn) const Region nothing(profile, "nothing");
  {
    const Region outer(profile, "outer");
    for (int turn = 0; turn < 1000; ++turn) const Region inner(profile, "inner");
  }
  fmt::print("{}", to_json(profile.report()));
}

void bare_read(const Words& /*words*/) {
#ifdef BYTELANE_READS_ARMV7
  fmt::print("{}\n", detail::armv7::cycles());
#elif defined(__aarch64__)
  fmt::print("{}\n", detail::Registers::counter(32));
#endif
}

void read_costs(const Words& words) {
  constexpr int turns = 1000;
  const CycleCounter counter(mode_called(words.at(0)));
  Counters counters("instructions:u");
  const auto per_turn = [&](auto work) {
    return instructions_of(counters,
                           [&] {
                             for (int turn = 0; turn < turns; ++turn) work();
                           }) /
           turns;
  };
  int refused = 0;
  const double empty = per_turn([] { asm volatile("" ::: "memory"); });
  const double start = per_turn([&] {
    const CycleStamp stamp = counter.start();
    asm volatile(""
                 :
                 : "r"(stamp.count), "r"(stamp.context), "r"(stamp.time), "r"(stamp.refusal)
                 : "memory");
  });
  const double pair = per_turn([&] {
    const CycleInterval interval = counter.stop(counter.start());
    if (!interval.count) ++refused;
    asm volatile("" : : "r"(interval.count.value_or(0)) : "memory");
  });
  fmt::print(R"({{"source":"{}","start":{},"start_and_stop":{},"refused":{}}})"
             "\n",
             name_of(counter.source()), start - empty, pair - empty, refused);
}

// Spins, and returns time that was surely spent here in user space: a visit to the emulated kernel
// takes far longer than the steps that are added up.
std::int64_t spin_in_user_space(std::int64_t duration_ns) {
  constexpr std::int64_t longest_step_ns = 4000;
  std::int64_t surely_ns = 0;
  const std::int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
  for (std::int64_t last_ns = start_ns; last_ns - start_ns < duration_ns;) {
    const std::int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns - last_ns < longest_step_ns) surely_ns += now_ns - last_ns;
    last_ns = now_ns;
  }
  return surely_ns;
}

void keep_moving(const std::stop_token& stop, int thread, const std::vector<int>& cpus) {
  for (std::size_t turn = 0; !stop.stop_requested(); ++turn) {
    confine(thread, {cpus[turn % cpus.size()]});
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
}

// MODE INTERVALS MILLISECONDS [moving]: ends early on SIGTERM. QEMU's cycle is one nanosecond, so
// two clocks bracket each count.
void watch(const Words& words) {
  const CycleMode mode = mode_called(words.at(0));
  const int intervals = std::stoi(words.at(1));
  const std::int64_t interval_ns = std::stoll(words.at(2)) * 1'000'000;
  std::signal(SIGTERM, [](int) { must_stop = true; });
  std::jthread mover;
  if (words.size() > 3) mover = std::jthread(keep_moving, gettid(), allowed_cpus());
  const CycleCounter counter(mode);
  // Not the thread's CPU-time clock, which ends a time slice when its successor is woken.
  Counters on_cpu("task-clock");
  on_cpu.start();
  const auto outer_clock_ns = [&] {
    if (mode == CycleMode::direct) return clock_ns(CLOCK_MONOTONIC);
    return static_cast<std::int64_t>(on_cpu.read().front().value.value_or(0) * 1e9);
  };
  for (int turn = 0; turn < intervals && !must_stop; ++turn) {
    const std::int64_t before_ns = outer_clock_ns();
    const CycleStamp start = counter.start();
    const int cpu = sched_getcpu();
    const std::int64_t least_ns = spin_in_user_space(interval_ns);
    const bool moved = sched_getcpu() != cpu;
    const CycleInterval interval = counter.stop(start);
    const std::int64_t most_ns = outer_clock_ns() - before_ns;
    fmt::print(R"({{"source":"{}","count":{},"refusal":"{}","least":{},"most":{},"moved":{}}})"
               "\n",
               name_of(counter.source()), interval.count ? std::to_string(*interval.count) : "null",
               name_of(interval.refusal), least_ns, most_ns, moved);
  }
}

// MODE SHELL_COMMAND: the command runs inside one interval, with our thread's id in $PPID.
void around(const Words& words) {
  const CycleCounter counter(mode_called(words.at(0)));
  const CycleStamp start = counter.start();
  const int status = std::system(words.at(1).c_str());  // NOLINT(bugprone-command-processor)
  fmt::print(R"({{"status":{},"refusal":"{}"}})"
             "\n",
             status, name_of(counter.stop(start).refusal));
}

void strangers(const Words& /*words*/) {
  const CycleCounter counter;
  Counters counters("cycles");
  const auto report = [&](const char* who) {
    counters.start();
    counters.stop();
    fmt::print(R"({{"who":"{}","refusal":"{}","read_path":"{}"}})"
               "\n",
               who, name_of(counter.stop(counter.start()).refusal), name_of(counters.read_path()));
    std::fflush(stdout);
  };
  report("owner");
  std::thread(report, "thread").join();
  if (fork() == 0) {
    report("child");
    _exit(0);
  }
  wait(nullptr);
}

void region_resources(const Words& /*words*/) {
  Profile profile;
  for (const int turns : {1, 100}) {
    allocations = locks = 0;
    for (int turn = 0; turn < turns; ++turn) {
      const Region outer(profile, "a name too long for a string to hold in itself");
      const Region inner(profile, "inner", 1);
    }
    const std::pair<unsigned, unsigned> used{allocations, locks};
    fmt::print(R"({{"allocations":{},"locks":{}}})"
               "\n",
               used.first, used.second);
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's --wrap names
// them.
extern "C" void* __real_malloc(std::size_t bytes);
extern "C" int __real_pthread_mutex_lock(pthread_mutex_t* mutex);

extern "C" void* __wrap_malloc(std::size_t bytes) {
  ++allocations;
  return __real_malloc(bytes);
}

extern "C" int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++locks;
  return __real_pthread_mutex_lock(mutex);
}
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)

int main(int count, char** arguments) try {
  const std::map<std::string, std::function<void(const Words&)>> commands{
      {"loop", [](const Words& words) { loop(std::stoul(words.at(0))); }},
      {"exact", exact},
      {"bare", bare_read},
      {"costs", read_costs},
      {"watch", watch},
      {"around", around},
      {"strangers", strangers},
      {"resources", region_resources}};
  const Words words(arguments + 1, arguments + count);
  commands.at(words.at(0))({words.begin() + 1, words.end()});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());  // NOLINT(modernize-use-std-print)
  return 1;
}
