#include "simulate/callgrind_run.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/command_line.hpp"
#include "base/text.hpp"
#include "system/child_process.hpp"
#include "system/descendant_watch.hpp"

namespace bytelane {
namespace {

namespace fs = std::filesystem;

// A program that a process executes writes to the same files again, so they are taken away at once.
// Valgrind needs far longer than this to start.
constexpr Nanoseconds collecting_period = std::chrono::milliseconds(5);

// The folder that Valgrind writes into, and what has been read from it.
class Collector {
 public:
  Collector() {
    std::error_code no_folder;
    std::string path = fs::absolute(fs::temp_directory_path(no_folder) / "bytelane-XXXXXX");
    if (no_folder || mkdtemp(path.data()) == nullptr) {
      throw Error(ErrorKind::failed, "cannot make a folder for Valgrind's output",
                  "set TMPDIR to a folder that you can write");
    }
    folder_ = path;
    // Each program would empty a log that is a file.
    if (mkfifo(log_path().c_str(), S_IRUSR | S_IWUSR) == 0)
      log_pipe_ = FileDescriptor(open(log_path().c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (log_pipe_.is_open()) return;
    const int error = errno;
    fs::remove_all(folder_, no_folder);
    throw system_failure("cannot make a pipe in " + path, error);
  }
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector() {
    // A process that is still running could start no other without the folder.
    std::error_code ignored;
    fs::remove_all(run.left_survivors ? log_path() : folder_, ignored);
  }

  [[nodiscard]] std::vector<std::string> options() const {
    std::string folder;
    for (const char letter : folder_.string()) folder.append(letter == '%' ? 2 : 1, letter);
    return {"--log-file=" + folder + "/log", "--callgrind-out-file=" + folder + "/%p"};
  }

  void collect() {
    read_log();
    has_unfinished_dumps = false;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
      if (entry.path() == log_path()) continue;
      const auto dump = read_dump(entry.path());
      has_unfinished_dumps = has_unfinished_dumps || !dump;
      if (!dump) continue;
      fs::remove(entry.path());
      run.creator = dump->creator;
      std::ranges::transform(run.counts, dump->counts, run.counts.begin(), std::plus{});
      first_dumps += dump->is_first ? 1 : 0;
      forks += dump->is_before_fork ? 1 : 0;
    }
  }

  CallgrindRun run;
  ValgrindLog log;
  int first_dumps = 0;
  int forks = 0;
  bool has_unfinished_dumps = false;

 private:
  [[nodiscard]] fs::path log_path() const { return folder_ / "log"; }

  void read_log() {
    std::array<char, 4096> bytes{};
    for (ssize_t got = 0; (got = read(log_pipe_.number(), bytes.data(), bytes.size())) > 0;) {
      unread_.append(bytes.data(), static_cast<std::size_t>(got));
      const std::size_t whole = unread_.rfind('\n') + 1;
      for (const auto line : split(std::string_view(unread_).substr(0, whole), '\n'))
        log.add_line(line);
      unread_.erase(0, whole);
    }
  }

  static std::optional<CallgrindDump> read_dump(const fs::path& path) {
    constexpr std::streamoff tail_bytes = 512;
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    const std::streamoff size = file.tellg();
    if (size <= 0) return std::nullopt;
    std::string tail(static_cast<std::size_t>(std::min(size, tail_bytes)), '\0');
    file.seekg(size - std::ssize(tail)).read(tail.data(), std::ssize(tail));
    // The header holds the whole command line, and ends with the summary.
    std::string head;
    file.seekg(0);
    for (std::string line; !line.starts_with("summary:") && std::getline(file, line);)
      head += line + "\n";
    return parse_callgrind_dump(head, tail);
  }

  fs::path folder_;
  FileDescriptor log_pipe_;
  std::string unread_;
};

std::vector<std::string> valgrind_command(const std::vector<std::string>& command,
                                          const CacheModel& caches, const Collector& collector) {
  std::vector<std::string> words{
      "valgrind",        "--tool=callgrind",     "--command-line-only=yes",
      "--cache-sim=yes", "--trace-children=yes", "--vgdb=no",
      "--dump-line=no",  "--separate-recs=1",    "--read-inline-info=no"};
  for (const auto& options : {cache_options(caches), collector.options()})
    words.insert(words.end(), options.begin(), options.end());
  for (const char* function : forking_functions)
    words.push_back(std::string("--dump-before=") + function);
  for (const char* function : executing_functions)
    words.push_back(std::string("--dump-before=") + function);
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

void start_valgrind(ChildProcess& child) {
  try {
    child.start();
  } catch (const CommandError& error) {
    throw unavailable({fmt::format("--simulate needs Valgrind: {}", error.what()),
                       "install it, as with: sudo apt-get install valgrind"});
  }
}

void check_valgrind_coped(const Collector& collector, const std::string& program) {
  const ValgrindLog& log = collector.log;
  const int status = collector.run.exit_status;
  if (log.was_killed_by_it) {
    throw unavailable({"Valgrind does not know an instruction in " + log.unknown_instruction,
                       "Valgrind has no AVX-512, AMX or SVE: build without -march=native, as with "
                       "-march=x86-64-v3 or -march=armv8-a, or try a newer Valgrind"});
  }
  if (!log.failure.empty() && (collector.has_unfinished_dumps || collector.first_dumps == 0)) {
    throw unavailable(
        {fmt::format("Valgrind gave up on '{}': {}", program, log.failure),
         contains(log.failure, "debuginfo")
             ? "build with -gdwarf-4 or without -g, or try a newer Valgrind"
             : "'valgrind --tool=callgrind COMMAND' shows more; try a newer Valgrind"});
  }
  // Valgrind has said why, and exits as a shell does.
  if (log.programs_started == 0 && !collector.run.stop_signal) {
    throw CommandError(fmt::format("Valgrind could not start '{}'", program),
                       status == 126 || status == 127 ? status : 1);
  }
}

// Each program that starts and each fork must lead to one first dump.
void check_every_process_is_seen(Collector& collector) {
  const int unexplained = collector.first_dumps - collector.log.programs_started - collector.forks;
  if (unexplained > 0) {
    throw unavailable(
        {"a process was made without the C library's fork, so its parent's work "
         "would be counted twice",
         "simulate the child by itself; if the program is static, do not strip it"});
  }
  if (unexplained < 0 || collector.has_unfinished_dumps) {
    collector.run.gap = collector.run.left_survivors
                            ? Reason{"a process was still running when the command ended",
                                     "keep it in the foreground, or have the command wait for it"}
                            : Reason{"a process left no counts, as after SIGKILL",
                                     "let each process exit, or end it with SIGTERM"};
  }
}

}  // namespace

CallgrindRun run_under_callgrind(Kernel& kernel, const SignalScope& signals,
                                 const std::vector<std::string>& command,
                                 const CacheModel& caches) {
  Collector collector;
  ChildProcess child(valgrind_command(command, caches, collector), signals);
  const DescendantWatch descendants(child);
  start_valgrind(child);
  std::optional<int> status;
  while (!status) {
    const auto signal = kernel.wait_until(kernel.now() + collecting_period);
    if (signal && signal->number != SIGCHLD) {
      collector.run.stop_signal = signal->number;
      child.forward(*signal);
    }
    status = child.status();
    collector.run.left_survivors = status && descendants.sees_survivors();
    collector.collect();
  }
  collector.run.exit_status = *status;
  check_valgrind_coped(collector, without_value(command.front()));
  check_every_process_is_seen(collector);
  if (collector.first_dumps == 0) {
    throw CommandError(fmt::format("'{}' was killed before Valgrind could write its counts",
                                   without_value(command.front())),
                       std::max(*status, 1));
  }
  return collector.run;
}

}  // namespace bytelane
