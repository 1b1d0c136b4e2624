#pragma once

#include <string>

#include "system/file.hpp"

namespace bytelane {

// A file that a user named for results. It is opened at once, so that a bad path fails before the
// run, but nothing is lost or left behind until begin().
class OutputFile {
 public:
  // Throws Error if it cannot be written, if it exists and not `may_replace`, or if another
  // bytelane is writing it.
  OutputFile(std::string path, bool may_replace);
  OutputFile(OutputFile&&) = default;
  OutputFile& operator=(OutputFile&&) = delete;
  // Removes a file that it made and never began.
  ~OutputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.number(); }

  // Keeps other bytelanes out from now until close(). Throws Error if one is in.
  void claim();
  // Claims and empties it. Returns errno, or 0.
  [[nodiscard]] int begin();
  // For appending, in place of begin(): takes no lock, since others may append too.
  void keep() { is_unused_ = false; }
  // Returns errno, or 0.
  int close() { return file_.close(); }

 private:
  [[nodiscard]] bool try_to_claim();

  std::string path_;
  FileDescriptor file_;
  bool is_unused_ = false;
};

// Whether the path leads to the file or the pipe that is open. A device, such as /dev/null or a
// terminal, does not count: it holds nothing that could be mixed up.
[[nodiscard]] bool leads_to(const std::string& path, int descriptor);

}  // namespace bytelane
