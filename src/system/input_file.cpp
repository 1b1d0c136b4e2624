#include "system/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace bytelane {
namespace {

bool is_compressed(std::string_view start) {
  // gzip, zstd, xz, bzip2 and zip
  static constexpr std::array marks{"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "BZh9",
                                    "PK\x03\x04"};
  return std::ranges::any_of(marks, [&](const char* mark) { return start.starts_with(mark); });
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_.is_open()) throw bad_input("cannot read {}: {}", name_, errno_text(errno));
}

std::string_view InputFile::peek(std::size_t bytes) {
  if (!has_ended_ && buffer_.size() - start_ < bytes) {
    buffer_.erase(0, std::exchange(start_, 0));
    const auto more = read_up_to(file_.number(), bytes - buffer_.size());
    if (!more) throw bad_input("cannot read {}: {}", name_, errno_text(errno));
    buffer_ += *more;
    has_ended_ = buffer_.size() < bytes;
  }
  return std::string_view(buffer_).substr(start_, bytes);
}

std::string_view InputFile::read(std::size_t bytes) {
  const std::string_view piece = peek(bytes);
  start_ += piece.size();
  return piece;
}

bool InputFile::has_more() {
  pollfd readable{.fd = file_.number(), .events = POLLIN};
  return start_ < buffer_.size() || (poll(&readable, 1, 0) > 0 && !peek(1).empty());
}

std::string_view InputFile::read_line(std::size_t most_bytes) {
  // A byte at a time, since a pipe may have nothing after the line yet.
  std::size_t bytes = 1;
  while (bytes < most_bytes && peek(bytes).size() == bytes && !peek(bytes).ends_with('\n')) ++bytes;
  return read(bytes);
}

std::string InputFile::read_text(std::size_t most_bytes) {
  const std::string start = to_utf8(peek(16));
  if (is_compressed(start)) {
    throw Error(ErrorKind::bad_input, name_ + " is compressed",
                "unpack it, or pipe it in: zcat FILE | bytelane ... -");
  }
  if (start.find('\0') != std::string::npos) {
    throw Error(ErrorKind::bad_input, name_ + " is binary, or UTF-16 without a byte-order mark",
                "save it as UTF-8 text");
  }
  struct stat status {};
  if ((fstat(file_.number(), &status) == 0 && std::cmp_greater(status.st_size, most_bytes)) ||
      peek(most_bytes + 1).size() > most_bytes) {
    throw bad_input("{} is larger than the limit of {}", name_, format_size(most_bytes));
  }
  const std::string bytes = std::exchange(buffer_, {});
  return to_utf8(std::string_view(bytes).substr(std::exchange(start_, 0)));
}

}  // namespace bytelane
