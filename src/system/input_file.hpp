#pragma once

#include <string>
#include <string_view>

#include "system/file.hpp"

namespace bytelane {

// A file that a user named; "-" is standard input. Every failure is an Error that names it.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }

  // These give fewer bytes at the end of the file. A view holds until the next call.
  [[nodiscard]] std::string_view peek(std::size_t bytes);
  [[nodiscard]] std::string_view read(std::size_t bytes);
  // Without waiting for a pipe.
  [[nodiscard]] bool has_more();
  // With its line feed.
  [[nodiscard]] std::string_view read_line(std::size_t most_bytes);

  // All that is left, as UTF-8. Throws if that is more than `most_bytes`, or no text.
  [[nodiscard]] std::string read_text(std::size_t most_bytes);

 private:
  std::string name_;
  FileDescriptor file_;
  std::string buffer_;
  std::size_t start_ = 0;  // of what is unread
  bool has_ended_ = false;
};

}  // namespace bytelane
