#include "profile/lookahead/program_kind.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"
#include "profile/lookahead/runtimes.hpp"
#include "profile/symbols/elf_file.hpp"

namespace bytelane::profile {
namespace {

bool is_program(const std::string& path) {
  struct stat file {};
  return stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode) && access(path.c_str(), X_OK) == 0;
}

// As execvp finds it.
std::optional<std::string> find_program(const std::string& name) {
  if (contains(name, "/")) return is_program(name) ? std::optional(name) : std::nullopt;
  const char* folders = std::getenv("PATH");
  for (const auto folder : split(folders == nullptr ? "/bin:/usr/bin" : folders, ':')) {
    std::string path = std::string(folder.empty() ? "." : folder) + "/" + name;
    if (is_program(path)) return path;
  }
  return std::nullopt;
}

// The loader then ignores LD_PRELOAD.
bool gains_privileges(const std::string& path) {
  struct stat file {};
  stat(path.c_str(), &file);
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(path.c_str(), "security.capability", nullptr, 0) > 0);
}

std::string_view text_at(Elf* elf, std::uint64_t offset, std::uint64_t bytes) {
  const Elf_Data* data =
      elf_getdata_rawchunk(elf, static_cast<std::int64_t>(offset), bytes, ELF_T_BYTE);
  return data == nullptr ? std::string_view()
                         : std::string_view(static_cast<const char*>(data->d_buf), data->d_size);
}

// By the names of a sanitizer's library or, where that is linked in, of its functions.
bool is_sanitized(Elf* elf) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_STRTAB) {
      continue;
    }
    const std::string_view names = text_at(elf, header.sh_offset, header.sh_size);
    if (is_sanitizer_library(names) || contains(names, "__sanitizer_set_report_path")) return true;
  }
  return false;
}

std::optional<std::string> obstacle_in(Elf* elf) {
  GElf_Ehdr header{};
  std::size_t segments = 0;
  if (gelf_getehdr(elf, &header) == nullptr || elf_getphdrnum(elf, &segments) != 0)
    return std::nullopt;
  if (header.e_machine != EM_X86_64 || gelf_getclass(elf) != ELFCLASS64)
    return "it is not an x86-64 program";
  std::string_view loader;
  for (std::size_t at = 0; at < segments; ++at) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf, static_cast<int>(at), &segment) == nullptr) continue;
    if (segment.p_type == PT_INTERP) loader = text_at(elf, segment.p_offset, segment.p_filesz);
    if (segment.p_type == PT_NOTE && has_go_note(text_at(elf, segment.p_offset, segment.p_filesz)))
      return "it is a Go program, which manages its own signals and stacks";
  }
  if (loader.empty()) return "it is linked statically";
  if (!contains(loader, "ld-linux")) return "it does not use glibc";
  if (is_sanitized(elf)) return "it was built with a sanitizer";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> preloading_obstacle(const std::string& program) {
  constexpr int most_interpreters = 5;  // as the kernel allows
  std::optional<std::string> path = find_program(program);
  for (int depth = 0; path && depth < most_interpreters; ++depth) {
    const FileDescriptor file(open(path->c_str(), O_RDONLY | O_CLOEXEC));
    const std::string start = read_up_to(file.number(), 256).value_or("");
    if (start.starts_with("#!")) {
      const auto line = words(std::string_view(start).substr(2, start.find('\n') - 2));
      path = line.empty() ? std::nullopt : find_program(std::string(line.front()));
      continue;
    }
    if (gains_privileges(*path)) return "it is setuid or has capabilities";
    const auto elf = ElfFile::open(*path);
    return elf ? obstacle_in(elf->handle()) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace bytelane::profile
