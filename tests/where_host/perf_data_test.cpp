#include "profile/hardware/perf_data.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "bytelane/error.hpp"
#include "where_host/sampler_support.hpp"

namespace bytelane::profile::samplers {
namespace {

using testing::HasSubstr;

template <typename... Fields>
std::string packed(const Fields&... fields) {
  return (std::string(reinterpret_cast<const char*>(&fields), sizeof fields) + ...);
}

std::string padded(std::string text, std::size_t unit) {
  text.resize(((text.size() / unit) + 1) * unit);
  return text;
}

// A perf.data file of one process, as `perf mem record` lays it out.
class Recording {
 public:
  static constexpr std::int32_t process = 4321;

  void map(std::uint64_t start, std::uint64_t bytes, std::uint64_t offset, std::uint64_t inode,
           int rights, const std::string& path) {
    add(PERF_RECORD_MMAP2,
        packed(process, process, start, bytes, offset, 0ULL, inode, 0ULL, rights, MAP_PRIVATE) +
            padded(path, 8) + packed(process, process, ++nanoseconds_));
  }
  void sample(std::uint64_t ip, std::uint64_t address, std::uint64_t period, std::uint64_t cycles,
              std::uint64_t source) {
    add(PERF_RECORD_SAMPLE,
        packed(ip, process, process, nanoseconds_ += 250'000, address, period, cycles, source));
  }
  void note_build(const std::string& path, const std::string& id) {
    std::string bytes;
    for (std::size_t digit = 0; digit < id.size(); digit += 2) {
      bytes += static_cast<char>(std::stoi(id.substr(digit, 2), nullptr, 16));
    }
    builds_ += record(0, packed(-1) + padded(bytes, 24) + padded(path, 64));
  }

  [[nodiscard]] std::string bytes() const {
    perf_event_attr event{.type = PERF_TYPE_RAW, .size = PERF_ATTR_SIZE_VER3, .config = 0x1cd};
    event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                        PERF_SAMPLE_PERIOD | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    event.sample_id_all = 1;
    const std::string events = packed(event).substr(0, event.size) + packed(0ULL, 0ULL);
    constexpr std::uint64_t header_bytes = 104;
    constexpr std::uint64_t build_id_feature = 1U << 2U;
    const std::uint64_t data_offset = header_bytes + events.size();
    return "PERFILE2" +
           packed(header_bytes, events.size(), header_bytes, events.size(), data_offset,
                  data_.size(), 0ULL, 0ULL, build_id_feature, 0ULL, 0ULL, 0ULL) +
           events + data_ + packed(data_offset + data_.size() + 16, builds_.size()) + builds_;
  }

 private:
  static std::string record(std::uint32_t type, const std::string& body) {
    return packed(perf_event_header{type, PERF_RECORD_MISC_USER,
                                    static_cast<std::uint16_t>(body.size() + 8)}) +
           body;
  }
  void add(std::uint32_t type, const std::string& body) { data_ += record(type, body); }

  std::uint64_t nanoseconds_ = 1'000'000'000;
  std::string data_;
  std::string builds_;
};

constexpr auto load_hit = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT);
constexpr auto from_dram = load_hit | PERF_MEM_S(LVL, LOC_RAM);
constexpr auto from_l1 = load_hit | PERF_MEM_S(LVL, L1);

class PerfData : public testing::Test {
 public:
  void SetUp() override {
    if (test::shell("perf version").status != 0) GTEST_SKIP() << "perf is not installed";
  }

  Evidence read(const std::string& bytes) {
    return read_perf_data(binaries, directory.write("perf.data", bytes));
  }
  // The cause and the fix.
  std::string refusal(const std::string& bytes) {
    try {
      read(bytes);
    } catch (const Error& error) {
      return fmt::format("{} {}", error.what(), error.fix());
    }
    return "none";
  }

  // Three quarters of the latency are `stride`'s on `cells`, and the rest hit in L1.
  static Recording of_kernels(const std::string& program, std::uint64_t inode = 0) {
    constexpr std::uint64_t base = 0x5555'0000'0000;
    const auto symbol = [&](const char* name) {
      const auto listing = test::shell(fmt::format("nm '{}' | grep ' {}$'", program, name));
      return base + parse_hex(words(listing.out).at(0)).value_or(0);
    };
    const std::uint64_t code = symbol("stride");
    const std::uint64_t cells = symbol("cells");
    Recording recording;
    const std::uint64_t page = code & ~0xfffULL;
    recording.map(page, 0x1000, page - base, inode, PROT_READ | PROT_EXEC, program);
    for (std::uint64_t turn = 0; turn < 50; ++turn) {
      recording.sample(code, cells + 8 + (turn * turn * 128), 10, 300, from_dram);
      recording.sample(code, cells, 200, 5, from_l1);
      recording.sample(code, 0, 200, 0, PERF_MEM_S(OP, NA));
    }
    return recording;
  }

  test::TemporaryDirectory directory;
  Binaries binaries;
};

TEST_F(PerfData, ReadsARealCapture) {
  const std::string path = BYTELANE_TEST_DATA "/perf-mem/perf.data.weight_struct";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << path << " is absent";
  const Evidence evidence = read_perf_data(binaries, path);
  EXPECT_EQ(evidence.samples, 14U);
  EXPECT_FALSE(evidence.cpu_seconds);
  // By `perf script`, the latencies sum to 1,725 cycles, of which 489 are hits in L1 or L2.
  EXPECT_NEAR(memory_share(evidence), 1236.0 / 1725, 1e-9);
  EXPECT_THAT(note(evidence, "kernel_samples"), HasSubstr("9 of 14"));
  EXPECT_EQ(longest_wait(evidence).stack.at(0).binary->path(), "[kernel]");
  EXPECT_EQ(object_of(evidence, longest_wait(evidence)).name, "[kernel]");
}

TEST_F(PerfData, NamesCodeAndDataOnlyFromTheRecordedBuild) {
  const std::string program =
      built_kernels(directory, "-fPIE -pie -Wl,--build-id=0x1122334455667788");
  Recording same = of_kernels(program);
  Recording other = same;
  same.note_build(program, "1122334455667788");
  const Evidence evidence = read(same.bytes());
  EXPECT_EQ(evidence.samples, 100U);
  EXPECT_NEAR(memory_share(evidence), 0.75, 1e-9);
  const Wait& wait = longest_wait(evidence);
  EXPECT_EQ(function_at(wait.stack.at(0)), "stride");
  EXPECT_EQ(object_of(evidence, wait).name, "cells");
  EXPECT_EQ(wait.shape.stride_bytes, 128);
  EXPECT_EQ(note(evidence, "binaries_differ"), "");

  other.note_build(program, "1122334455667799");
  const Evidence stale = read(other.bytes());
  EXPECT_EQ(function_at(longest_wait(stale).stack.at(0)), "");
  EXPECT_THAT(note(stale, "binaries_differ"), HasSubstr(program));
}

TEST_F(PerfData, WithoutABuildIdTheFileMustBeTheSameAndOlder) {
  const std::string program = built_kernels(directory, "-fPIE -pie");
  struct stat file {};
  ASSERT_EQ(stat(program.c_str(), &file), 0);
  const std::string bytes = of_kernels(program, file.st_ino).bytes();
  EXPECT_EQ(note(read(bytes), "binaries_differ"), "");
  EXPECT_NE(note(read(of_kernels(program, file.st_ino + 1).bytes()), "binaries_differ"), "");
  std::filesystem::last_write_time(
      program, std::filesystem::last_write_time(program) + std::chrono::hours(1));
  EXPECT_NE(note(read(bytes), "binaries_differ"), "");
}

TEST_F(PerfData, NamesCannotPassForSamplesOrOptions) {
  Recording recording;
  recording.map(0x10000, 0x1000, 0, 1, PROT_READ,
                "/a b\n 4321/4321 1.000000002: 9 10000 1042 |OP LOAD 999 500\nc");
  recording.sample(0x500, 0x10000, 1, 300, from_dram);
  static_cast<void>(directory.write("-i $(x) \n.data", recording.bytes()));
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(directory.path());
  const Evidence evidence = read_perf_data(binaries, "-i $(x) \n.data");
  std::filesystem::current_path(before);
  EXPECT_EQ(evidence.samples, 1U);
  EXPECT_EQ(object_of(evidence, longest_wait(evidence)).name, "/a b");
}

TEST_F(PerfData, RefusalsNameTheCauseAndTheFix) {
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal("1.5,cycles\n"), HasSubstr("is not a perf.data file"));
  Recording recording;
  recording.sample(0x500, 0, 1, 0, PERF_MEM_S(OP, NA));
  EXPECT_THAT(refusal(recording.bytes()),
              HasSubstr("no memory samples record with `perf mem record"));
  recording.sample(0x500, 0x10000, 1, 0, PERF_MEM_S(OP, STORE));
  EXPECT_THAT(refusal(recording.bytes()), HasSubstr("no loads"));
  recording.sample(0x500, 0x10000, 1, 300, from_dram);
  recording.note_build("/a", "11");
  std::string bytes = recording.bytes();
  EXPECT_EQ(refusal(bytes), "none");
  for (std::size_t length = 8; length < bytes.size(); ++length) {
    EXPECT_THAT(refusal(bytes.substr(0, length)), HasSubstr("is truncated")) << length;
  }
  EXPECT_THAT(refusal(std::string(bytes).replace(16, 8, 8, '\0')),
              HasSubstr("perf cannot read it"));
  const auto without_perf = [&] {
    setenv("PATH", "/nonexistent", 1);  // NOLINT(concurrency-mt-unsafe): one thread
    _exit(contains(refusal(bytes), "apt install linux-perf") ? 0 : 1);
  };
  EXPECT_EXIT(without_perf(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace bytelane::profile::samplers
