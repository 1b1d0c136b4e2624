#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/file.hpp"

namespace bytelane::profile {

// Not open unless the path names a regular file: opening a FIFO blocks, and opening a device has
// effects.
[[nodiscard]] FileDescriptor open_regular_file(const std::string& path);

[[nodiscard]] std::string hexadecimal_of(std::span<const std::byte> bytes);

// A mapped ELF file. It holds no descriptor.
class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle = nullptr;
    GElf_Shdr header{};
  };

  [[nodiscard]] static std::optional<ElfFile> open(const std::string& path);

  [[nodiscard]] Elf* handle() const { return elf_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::span<const std::byte> image() const { return image_; }
  [[nodiscard]] const std::vector<GElf_Phdr>& segments() const { return segments_; }  // loaded ones
  // Only one that has content in this file.
  [[nodiscard]] std::optional<Section> section(std::string_view name) const;
  [[nodiscard]] bool has_debug_info() const;
  [[nodiscard]] std::string build_id() const;
  // As stat gives it, or as /proc/PID/maps does: on overlayfs the two can differ.
  [[nodiscard]] bool has_inode(std::uint64_t inode) const;
  // After that, reading the image would give another file's bytes, or SIGBUS.
  [[nodiscard]] bool was_overwritten() const;

 private:
  ElfFile() = default;

  std::string path_;
  struct stat status_ {};
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  std::span<const std::byte> image_;
  std::vector<GElf_Phdr> segments_;
};

}  // namespace bytelane::profile
