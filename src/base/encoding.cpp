#include "base/encoding.hpp"

#include <cstdint>

// iconv would need its gconv modules, which a static program on another machine does not have.
namespace bytelane {
namespace {

void append_utf8(std::string& text, std::uint32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  unsigned trailing = 1;
  if (code_point >= 0x800) ++trailing;
  if (code_point >= 0x10000) ++trailing;
  text += static_cast<char>((0xff80U >> trailing) | (code_point >> (6 * trailing)));
  while (trailing-- > 0) {
    text += static_cast<char>(0x80U | ((code_point >> (6 * trailing)) & 0x3fU));
  }
}

std::string from_utf16(std::string_view bytes, bool little_endian) {
  const auto unit_at = [&](std::size_t at) -> std::uint32_t {
    if (at + 1 >= bytes.size()) return 0;
    const std::uint32_t first = static_cast<unsigned char>(bytes[at]);
    const std::uint32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? first | (second << 8U) : second | (first << 8U);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    std::uint32_t code_point = unit_at(at);
    if ((code_point & 0xfc00U) == 0xd800 && (unit_at(at + 2) & 0xfc00U) == 0xdc00) {
      at += 2;
      code_point = 0x10000 + ((code_point & 0x3ffU) << 10U) + (unit_at(at) & 0x3ffU);
    } else if ((code_point & 0xf800U) == 0xd800) {
      code_point = 0xfffd;
    }
    append_utf8(text, code_point);
  }
  return text;
}

}  // namespace

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return from_utf16(bytes.substr(2), true);
  if (bytes.starts_with("\xfe\xff")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  return std::string(bytes);
}

}  // namespace bytelane
