#include "system/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/units.hpp"

namespace bytelane {

int FileDescriptor::close() noexcept {
  return is_open() && ::close(std::exchange(number_, -1)) != 0 ? errno : 0;
}

std::optional<std::string> read_up_to(int descriptor, std::size_t wanted_bytes) {
  std::string content;
  std::array<char, 4096> chunk{};
  while (content.size() < wanted_bytes) {
    const ssize_t bytes = read(descriptor, chunk.data(), chunk.size());
    if (bytes == 0) break;
    if (bytes < 0 && errno != EINTR) return std::nullopt;
    if (bytes > 0) content.append(chunk.data(), static_cast<std::size_t>(bytes));
  }
  return content;
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // the measured command may have made a shared pipe non-blocking
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

std::string read_user_text(const std::string& path, std::size_t most_bytes) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto content = file.is_open() ? read_up_to(file.number(), most_bytes + 1) : std::nullopt;
  if (!content) throw bad_input("cannot read {}: {}", path, errno_text(errno));
  if (content->size() > most_bytes) {
    throw bad_input("{} is larger than the limit of {}", path, format_size(most_bytes));
  }
  return to_utf8(*content);
}

}  // namespace bytelane
