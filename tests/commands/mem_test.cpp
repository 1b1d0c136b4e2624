#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

constexpr std::uint64_t cas_read = 0x0304;

// Every channel reads 10 GB/s and writes nothing, unless a test says otherwise.
class Mem : public OnFakeKernel {
 public:
  Mem() {
    kernel.rate_of = [](const PerfRequest& request) {
      return Rate{request.code.config == cas_read ? counts_per_10_gigabytes : 0};
    };
  }
  Json one_second(const std::string& options = "") {
    return run("mem --json --duration 1 " + options).last();
  }
};

TEST_F(Mem, SharedCountersAreOpenedOnceNotPerCpu) {
  kernel.files = x86_machine({.sockets = 1, .cpus_per_socket = 6, .boxes = 1});
  kernel.rate_of = [](const auto&) { return Rate{counts_per_10_gigabytes}; };
  const Json total = dram_row(one_second());
  EXPECT_EQ(kernel.events.size(), 3U);  // with the clock
  EXPECT_EQ(total["bytes_per_second"], 20e9);
  EXPECT_EQ(total["method"], "counted");
  EXPECT_EQ(total["scope"], "machine");
  EXPECT_EQ(total.at("utilization"), nullptr);  // no limit is known
}

TEST_F(Mem, ARateThatNoChannelCanCarryIsFlagged) {
  kernel.files = x86_machine({.sockets = 1, .boxes = 1});
  kernel.rate_of = [](const auto&) { return Rate{6 * counts_per_10_gigabytes}; };
  const Json summary = one_second();
  EXPECT_EQ(dram_row(summary).at("bytes_per_second"), nullptr);
  EXPECT_EQ(row_with(summary["findings"], {{"code", "counter_implausible"}})["severity"],
            "warning");
}

TEST_F(Mem, SubNumaNodesFreeRunningPmusAndCpusetsChangeNothing) {
  for (int node = 0; node < 4; ++node) {
    kernel.files["/sys/devices/system/node/node" + std::to_string(node) + "/cpulist"] =
        std::to_string(10 * node) + "-" + std::to_string((10 * node) + 9);
  }
  add_imc(kernel.files, "uncore_imc_free_running_0", 30, "0,20");
  kernel.files["/proc/self/status"] = "CapEff:\t0000004000000000\nCpus_allowed_list:\t4-5\n";
  const Json summary = one_second("--by socket");
  EXPECT_EQ(dram_row(summary, 0)["read_bytes_per_second"], 60e9);
  EXPECT_EQ(dram_row(summary, 1)["read_bytes_per_second"], 60e9);
  EXPECT_EQ(dram_row(summary)["read_bytes"], 120e9);
  for (const auto& event : kernel.events) EXPECT_THAT(event.request.cpu, testing::AnyOf(0, 20));
}

TEST_F(Mem, EachDieOfASocketHasItsOwnChannels) {
  kernel.files = x86_machine({.sockets = 1, .boxes = 0});
  add_imc(kernel.files, "uncore_imc_0", 13, "0,10");
  const Json summary = one_second();
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_0.die1")["read_bytes"], 10e9);
  EXPECT_EQ(dram_row(summary, 0)["read_bytes"], 20e9);
}

TEST_F(Mem, PhantomChannelsAreNamedAndLeftOut) {
  kernel.files = x86_machine({.model = 0x4f, .sockets = 1});
  kernel.before_read = [](FakeEvent& event) {
    if (event.request.code.type >= 17 && event.reads > 0) {
      event.added = ~std::uint64_t{0} - (1U << 30U);
    }
  };
  const Json summary = one_second();
  EXPECT_EQ(dram_row(summary, 0)["bytes_per_second"], 40e9);
  EXPECT_EQ(dram_row(summary, 0)["partial"], true);
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_4")["status"], "UNKNOWN");
  EXPECT_EQ(row_with(summary["findings"], {{"code", "counter_implausible"}})["where"],
            "socket 0 uncore_imc_4, socket 0 uncore_imc_5");
}

TEST_F(Mem, SilentAndFailedChannelsLookDifferent) {
  kernel.files = x86_machine({.sockets = 1});
  kernel.rate_of = [](const PerfRequest& request) {
    return Rate{request.code.type == 15 ? 0 : 1e8};
  };
  kernel.errno_of = [](const PerfRequest& request) { return request.code.type == 18 ? EINVAL : 0; };
  const Json summary = one_second();
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_0")["status"], "OK");
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_2")["status"], "IDLE");
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_2")["read_bytes"], 0);
  EXPECT_EQ(dram_row(summary, 0, "uncore_imc_5").at("read_bytes"), nullptr);
  const std::string table = run("mem -- true").err;
  EXPECT_THAT(table, testing::ContainsRegex("uncore_imc_0 +6.40 +6.40 +12.80  (#{10}={10}|█)"));
  EXPECT_THAT(table, testing::ContainsRegex("uncore_imc_2 +0.00 +0.00 +0.00  no traffic"));
  EXPECT_THAT(table, testing::ContainsRegex("uncore_imc_5 +- +- +-  not measured"));
  EXPECT_THAT(table, testing::ContainsRegex("socket 0 +25.60 +25.60 +51.20  partial"));
}

TEST_F(Mem, ARefusalIsNullWithItsReason) {
  become_ordinary_user(kernel.files, 2);
  kernel.errno_of = [](const auto&) { return EACCES; };
  const Outcome outcome = run("mem --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(dram_row(outcome.last()).at("bytes_per_second"), nullptr);
  EXPECT_THAT(text(dram_row(outcome.last())["unavailable"]), HasSubstr("perf_event_paranoid is 2"));
  EXPECT_THAT(run("mem -- false").err, HasSubstr("the command was not run"));
}

TEST_F(Mem, OneFailedSocketMakesTheTotalPartial) {
  kernel.errno_of = [](const PerfRequest& request) { return request.cpu == 20 ? EACCES : 0; };
  const Json summary = one_second();
  EXPECT_EQ(dram_row(summary)["read_bytes"], 60e9);
  EXPECT_EQ(dram_row(summary)["partial"], true);
  EXPECT_FALSE(dram_row(summary, 0).contains("partial"));
  EXPECT_EQ(dram_row(summary, 1).at("read_bytes"), nullptr);
}

TEST_F(Mem, AResetCostsOnlyItsInterval) {
  kernel.files = x86_machine({.sockets = 1, .boxes = 1});
  kernel.before_read = [](FakeEvent& event) {
    if (event.reads == 2) event.count = 0;
  };
  const auto frames = run("mem --json --duration 3").lines();
  ASSERT_EQ(frames.size(), 4U);
  EXPECT_EQ(dram_row(frames[1]).at("read_bytes"), nullptr);
  EXPECT_THAT(text(dram_row(frames[1])["unavailable"]), HasSubstr("backwards"));
  EXPECT_EQ(dram_row(frames[2])["read_bytes"], 10e9);
  EXPECT_EQ(dram_row(frames[3])["read_bytes_per_second"], 10e9);
  EXPECT_EQ(dram_row(frames[3])["partial"], true);
}

TEST_F(Mem, RanksAreScaledAndSumToTheirChannel) {
  kernel.rate_of = [](const PerfRequest& request) {
    const bool busy = request.code.config == 0x10b0 || request.code.config == 0x10bc;
    return Rate{.per_second = busy ? counts_per_10_gigabytes : 0, .running_share = 0.25};
  };
  const Json summary = one_second("--by rank");
  EXPECT_EQ(kernel.events.size(), 2U * ((6 * 8 * 2) + 1));
  const Json rank = dram_row(summary, 1, "uncore_imc_3", 4);
  EXPECT_EQ(rank["write_bytes_per_second"], 10e9);
  EXPECT_EQ(rank["running_fraction"], 0.25);
  EXPECT_EQ(rank["method"], "scaled");
  EXPECT_EQ(dram_row(summary, 1, "uncore_imc_3")["bytes_per_second"], 20e9);
  EXPECT_FALSE(dram_row(summary, 1, "uncore_imc_3").contains("partial"));
  EXPECT_THAT(run("mem --by rank -- true").err, testing::ContainsRegex("rank 1-3 +no traffic"));
}

TEST_F(Mem, ATotalOverSomeRanksSaysSo) {
  EXPECT_EQ(dram_row(one_second("--rank 0,4"), 0, "uncore_imc_0")["partial"], true);
  EXPECT_EQ(kernel.events.size(), 2U * ((6 * 2 * 2) + 1));
  EXPECT_EQ(dram_row(one_second("--rank 0,4"), 0, "uncore_imc_0")["status"], "UNKNOWN");
  EXPECT_THAT(run("mem --rank 0,4 -- true").err,
              testing::ContainsRegex("uncore_imc_0 [ .0]+none on these ranks"));
}

TEST_F(Mem, BanksFollowTheGeneration) {
  for (const auto& [model, banks, last_config] :
       {std::tuple{0x55, 16U, "0xfbc"}, {0x3e, 8U, "0x80bc"}}) {
    kernel.files = x86_machine({.model = model, .sockets = 1, .boxes = 1});
    const Json counters =
        run("mem --dry-run --json --peak 100 --by bank --rank 4").last()["counters"];
    EXPECT_EQ(counters.size(), 2 * banks);
    EXPECT_EQ(counters.back()["config"], last_config);
  }
}

TEST_F(Mem, WhatCannotBeDoneIsSaid) {
  EXPECT_THAT(run("mem --rank 8").err, HasSubstr("there is no rank 8"));
  EXPECT_THAT(run("mem --by dimm").err, HasSubstr("one of socket, channel, rank, bank"));
  EXPECT_EQ(run("mem --by channel --rank 0").status, 2);
  for (const int model : {0x2d, 0x6a}) {
    kernel.files = x86_machine({.model = model, .boxes = 0});  // and no modprobe would help
    const Outcome outcome = run("mem --by rank");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("has no rank or bank events"));
  }
  kernel.files = x86_machine({.model = 0xfe, .boxes = 0, .has_core_pmu = false});
  EXPECT_THAT(run("mem").err, HasSubstr("no memory-controller table"));
}

TEST_F(Mem, TheDescriptorLimitIsRaisedOrNamed) {
  kernel.soft_descriptor_limit = 64;
  EXPECT_FALSE(dram_row(one_second("--by rank")).contains("partial"));
  kernel.soft_descriptor_limit = kernel.hard_descriptor_limit = 64;
  kernel.files["/proc/self/limits"] = "Max open files            64     64     files\n";
  EXPECT_EQ(dram_row(one_second("--by rank"))["partial_reason"],
            "194 counters do not fit under the descriptor limit of 64");
}

}  // namespace
}  // namespace bytelane::test
