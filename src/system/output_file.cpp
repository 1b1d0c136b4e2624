#include "system/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/errors.hpp"

namespace bytelane {
namespace {

constexpr int output_flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC;

bool is_regular(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// Some network file systems have no locks, and that must not stop the run.
bool takes_lock(int descriptor, int kind) {
  return !is_regular(descriptor) || flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

Error being_written(const std::string& path) {
  return {ErrorKind::bad_input, path + " is being written by another process",
          "wait for it to end, or name another file"};
}

}  // namespace

OutputFile::OutputFile(std::string path, bool may_replace)
    : path_(std::move(path)), is_unused_(access(path_.c_str(), F_OK) != 0) {
  file_ = FileDescriptor(open(path_.c_str(), output_flags | (may_replace ? 0 : O_EXCL), 0666));
  if (!file_.is_open()) {
    if (errno == EEXIST)
      throw Error(ErrorKind::bad_input, path_ + " exists", "--force replaces it");
    throw system_failure("cannot write " + path_, errno);
  }
  if (!takes_lock(file_.number(), LOCK_SH)) throw being_written(path_);
  flock(file_.number(), LOCK_UN);
}

OutputFile::~OutputFile() {
  if (!is_unused_ || !file_.is_open()) return;
  // Meanwhile the measured command or another bytelane may have taken it over.
  const bool is_ours = takes_lock(file_.number(), LOCK_EX) && leads_to(path_, file_.number()) &&
                       lseek(file_.number(), 0, SEEK_END) == 0;
  std::error_code error;
  if (is_ours) std::filesystem::remove(std::filesystem::canonical(path_, error), error);
}

bool OutputFile::try_to_claim() {
  if (!takes_lock(file_.number(), LOCK_EX)) return false;
  if (!is_regular(file_.number()) || leads_to(path_, file_.number())) return true;
  // It was removed or replaced, so nobody would find what we write.
  FileDescriptor anew(open(path_.c_str(), output_flags, 0666));
  if (anew.is_open()) file_ = std::move(anew);
  return takes_lock(file_.number(), LOCK_EX);
}

void OutputFile::claim() {
  if (!try_to_claim()) throw being_written(path_);
}

int OutputFile::begin() {
  if (!try_to_claim()) return EBUSY;
  is_unused_ = false;
  return is_regular(file_.number()) && ftruncate(file_.number(), 0) != 0 ? errno : 0;
}

bool leads_to(const std::string& path, int descriptor) {
  struct stat named {};
  struct stat opened {};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino &&
         !S_ISCHR(named.st_mode) && !S_ISDIR(named.st_mode);
}

}  // namespace bytelane
