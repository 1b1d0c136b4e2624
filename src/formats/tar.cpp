#include "formats/tar.hpp"

#include "base/errors.hpp"

namespace bytelane {
namespace {

constexpr std::size_t tar_block_bytes = 512;

std::string tar_header(std::string_view path, std::size_t size) {
  if (path.starts_with('/')) path.remove_prefix(1);
  std::string header(tar_block_bytes, '\0');
  const auto put = [&](std::size_t offset, std::string_view text) {
    header.replace(offset, text.size(), text);
  };
  if (path.size() > 100) {
    const auto slash = path.find('/', path.size() - 101);
    if (slash > 155) throw bad_input("the path {} is too long for a tar file", path);
    put(345, path.substr(0, slash));
    path.remove_prefix(slash + 1);
  }
  put(0, path);
  put(100, "0000644");  // mode
  put(108, "0000000");  // user
  put(116, "0000000");  // group
  put(124, fmt::format("{:011o}", size));
  put(136, "00000000000");  // time
  put(148, "        0");    // the checksum is summed as blanks; then the kind, a file
  put(257, "ustar");
  put(263, "00");
  unsigned sum = 0;
  for (const char byte : header) sum += static_cast<unsigned char>(byte);
  put(148, fmt::format("{:06o}{}", sum, '\0'));
  return header;
}

}  // namespace

std::string tar_archive(const std::map<std::string, std::string>& files) {
  std::string archive;
  for (const auto& [path, content] : files) {
    archive += tar_header(path, content.size());
    archive += content;
    archive.append((tar_block_bytes - (content.size() % tar_block_bytes)) % tar_block_bytes, '\0');
  }
  return archive.append(2 * tar_block_bytes, '\0');
}

}  // namespace bytelane
