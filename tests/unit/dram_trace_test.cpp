#include "bytelane/dram_trace.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace bytelane::test {
namespace {

using Requests = std::vector<model::DramRequest>;

Requests requests_in(std::string_view text, std::size_t piece_bytes = 4096) {
  Requests requests;
  model::TraceReader reader([&](const auto& request) { requests.push_back(request); });
  for (std::size_t at = 0; at < text.size(); at += piece_bytes) {
    reader.read(text.substr(at, piece_bytes));
  }
  reader.finish();
  return requests;
}

std::string trace_error(std::string_view text, std::size_t piece_bytes = 4096) {
  try {
    requests_in(text, piece_bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(DramTrace, EachFormatKeepsItsOwnBase) {
  const Requests expected{{0x100, false}, {0x1'0000'2000, true}};
  EXPECT_EQ(requests_in("LD 256\nST 0x100002000\n"), expected);
  EXPECT_EQ(requests_in("0x100 R\n100002000 W"), expected);
  EXPECT_EQ(requests_in("100 READ 5\n0x100002000\tWRITE   9\n"), expected);
  EXPECT_EQ(requests_in("0x100 P_MEM_RD 5\n0x100002000 P_MEM_WR 9\n"), expected);
  EXPECT_EQ(requests_in("3 256 4294975488\n"), expected);
  EXPECT_EQ(requests_in("256\n0X100\n0\n"), (Requests{{256}, {256}, {0}}));
}

TEST(DramTrace, PiecesAndLineEndsChangeNothing) {
  const std::string text = "\xef\xbb\xbf# made by hand\r\n\r\n  LD 64 # first\rst 128\nLD 192";
  for (std::size_t piece_bytes = 1; piece_bytes <= text.size(); ++piece_bytes) {
    EXPECT_EQ(requests_in(text, piece_bytes), (Requests{{64}, {128, true}, {192}}));
    EXPECT_THAT(trace_error(text + "\r\nLD x", piece_bytes), testing::StartsWith("line 6: 'x'"));
  }
}

TEST(DramTrace, WhatCouldBeMisreadIsRefused) {
  for (const auto& [text, cause] : {std::pair<std::string, const char*>{"", "no request"},
                                    {"0x10 WRTE 5", "'WRTE' is not a known operation"},
                                    {"1f40", "'1f40' is not an address"},
                                    {"00001000", "'00001000' is not an address"},
                                    {"-64", "'-64' is not an address"},
                                    {"0x10000000000000000", "is not an address"},
                                    {"0x1000 64", "'0x1000' is not an operation"},
                                    {"R 0,0,1,2,3", "vectors"},
                                    {"LD 64 8", "'8' is not expected"},
                                    {"0x10 READ 1.5", "not a cycle"},
                                    {"0x10 READ 1\n0x2", "line 2: '0x2' is not in the format"},
                                    {"\x1f\x8b\x08", "not plain text"},
                                    {std::string(5000, '1'), "longer than 1024"}}) {
    EXPECT_THAT(trace_error(text), testing::HasSubstr(cause));
  }
}

RC_GTEST_PROP(DramTrace, AnyTextReadsAlikeInAnyPieces, ()) {
  const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("10x R\n\r#")));
  RC_ASSERT(trace_error(text, 1) == trace_error(text));
}

}  // namespace
}  // namespace bytelane::test
