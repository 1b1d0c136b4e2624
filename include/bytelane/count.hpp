#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bytelane {

// Whose count it is.
enum class CountScope : std::uint8_t {
  thread,   // the thread that made the Counters, or those that ran a region
  process,  // every thread, and the programs that they start
  sockets,  // everything that ran on the machine's sockets meanwhile
};

enum class CountMode : std::uint8_t { all, user, kernel };

enum class ReadPath : std::uint8_t { system_call, mapped_page, mixed };

// These give the enumerator's name.
[[nodiscard]] const char* name_of(CountScope scope) noexcept;
[[nodiscard]] const char* name_of(CountMode mode) noexcept;
[[nodiscard]] const char* name_of(ReadPath path) noexcept;

// One event: a value, or the reason that there is none.
struct Count {
  std::string name;             // as typed
  std::string unit;             // "count", "seconds", "bytes", or the kernel's word
  std::optional<double> value;  // exact up to 2^53
  CountScope scope = CountScope::thread;
  CountMode mode = CountMode::all;
  std::optional<double> running_fraction;  // share of the time on a hardware counter
  bool scaled = false;                     // extrapolated because of multiplexing
  bool partial = false;                    // some cores, threads or sockets are missing
  std::string reason;                      // why there is no value, or why it is partial
  std::string fix;
};

// A caveat on the counts, such as an event that could be counted only in user space.
struct Note {
  std::string code;
  bool is_warning = false;
  std::string where;
  std::string evidence;
  std::string advice;
#if __cplusplus >= 202002L
  bool operator==(const Note&) const = default;
#endif
};

}  // namespace bytelane
