#include "bytelane/alignment_model.hpp"

#include <set>

#include "support/generators.hpp"

namespace bytelane::test {
namespace {

RC_GTEST_PROP(AlignmentModel, AgreesWithCountingByteByByte, ()) {
  const std::uint64_t address = any_under(1000);
  const std::uint64_t size_bytes = 1 + any_under(300);
  const model::UnitSizes units{1U << any_under(5), 32, 64, 256};
  const auto result = explain_alignment(address, size_bytes, units);
  const auto aligned =
      explain_alignment(result.sufficient_alignment_bytes * any_under(100), size_bytes, units);
  for (const auto unit : {&model::Alignment::bus_words, &model::Alignment::bursts,
                          &model::Alignment::cache_lines, &model::Alignment::pages}) {
    std::set<std::uint64_t> touched;
    for (auto byte = address; byte < address + size_bytes; ++byte) {
      touched.insert(byte / (result.*unit).unit_bytes);
    }
    RC_ASSERT((result.*unit).count == touched.size());
    RC_ASSERT((aligned.*unit).count == (result.*unit).least);
  }
}

}  // namespace
}  // namespace bytelane::test
