#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const parser = std::getenv("FUZZ_PARSER");  // NOLINT(concurrency-mt-unsafe)
  bytelane::test::parses(parser == nullptr ? "" : parser,
                         {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
