#include "profile/views/views.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <utf8.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "profile/views/fitting.hpp"
#include "views/json.hpp"

namespace bytelane::profile::views_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr auto long_type =
    "std::unordered_map<std::basic_string<char, std::char_traits<char>, std::allocator<char> >, "
    "std::vector<engine::physics::Particle, std::allocator<engine::physics::Particle> > >";

Report simulation() {
  const AccessShape sparse{Pattern::strided, 128, 8};
  const AccessShape chase{.pattern = Pattern::chase};
  Report report{.subject = "./sim 10",
                .seconds = 2.2,
                .cpu_seconds = 2.1,
                .kernel_seconds = 0.1,
                .samples = 418,
                .memory_share = 0.6,
                .memory_share_low = 0.55,
                .memory_share_high = 0.65,
                .verdict = MemoryVerdict::memory_bound,
                .bursts = BurstCounts{418, 300000, 12, 3, 0.02}};
  report.objects = {{.type = "std::vector<Particle>",
                     .allocated = {"main", "/src/sim.cpp", 41, "/bin/sim", 0x1200},
                     .bytes = 512 << 20,
                     .allocations = 1,
                     .share = 0.54,
                     .shape = sparse},
                    {.allocated = {"insert", "/src/index.cpp", 17},
                     .bytes = 55 << 20,
                     .allocations = 1'200'000,
                     .block_bytes = 48,
                     .is_size_estimated = true,
                     .share = 0.06,
                     .shape = chase},
                    {.storage = Storage::stack, .name = "[stack]", .share = 0.002}};
  report.sites = {{.place = {"total_mass", "/src/sim.cpp", 88, "/bin/sim", 0x1400},
                   .source_text = "sum += p.mass;",
                   .share = 0.54,
                   .object = 0,
                   .field = "Particle::mass",
                   .shape = sparse},
                  {.place = {.library = "/usr/lib/liblzma.so.5", .offset = 0x15a3c},
                   .share = 0.06,
                   .object = 1,
                   .shape = chase}};
  report.diagnoses = {{.finding = {"sparse_lines", Severity::warning, "sim.cpp:88",
                                   "Reads Particle::mass and nothing else of each cache line.",
                                   "keep mass in an array of its own"},
                       .share = 0.54}};
  report.notes = {{"no_symbols", Severity::note, "liblzma.so.5", "it is stripped", "add symbols"}};
  report.stacks = {{{"main", "total_mass"}, 0, 0.5},
                   {{"main", "total_mass"}, 0, 0.04},
                   {{"main", "lookup"}, std::nullopt, 0.06}};
  auto& lines = report.sources["/src/sim.cpp"];
  for (int line = 1; line <= 90; ++line) lines.push_back(fmt::format("\tstatement_{}();", line));
  return report;
}

Report with_false_sharing() {
  Report report = simulation();
  report.sites[0].is_shared_line = report.objects[0].is_shared_line = true;
  report.diagnoses[0].finding.code = "false_sharing";
  report.diagnoses[0].threads = {{101, "Counters::hits", 0, 8, true, report.sites[0].place},
                                 {102, "", 8, 4, false, report.sites[1].place}};
  return report;
}

Report crowded(std::size_t rows) {
  Report report = simulation();
  report.objects.resize(rows, report.objects[1]);
  report.sites.resize(rows, report.sites[0]);
  report.diagnoses.resize(rows, report.diagnoses[0]);
  report.objects[2] = report.objects[1];
  report.sources["/src/sim.cpp"].resize(rows * 20, std::string(400, 'x'));
  for (std::size_t at = 0; at < rows; ++at) {
    report.objects[at].type = long_type;
    report.sites[at].place.function = fmt::format("engine::detail::Walker<{}>::visit", long_type);
    report.sites[at].place.line = static_cast<int>(at * 20) + 1;
    report.sites[at].source_text = std::string(300, 'x');
    report.sites[at].object = rows - 1 - at;
    report.diagnoses[at].site = (at + 1) % rows;
    report.diagnoses[at].finding.advice =
        fmt::format("{}: {}", at, fmt::join(std::vector<std::string>(25, "change"), " "));
  }
  return report;
}

Report with_text_everywhere(const std::string& text) {
  Report report = with_false_sharing();
  const SourcePlace place{text, text, 1, text, 0};
  report.subject = report.reason = text;
  report.verdict = MemoryVerdict::inconclusive;
  report.objects[0].type = report.objects[1].type = text;
  report.objects[0].allocated = place;
  report.objects[2] = {.storage = Storage::global, .name = text, .share = 0.02};
  for (SiteRow& site : report.sites) {
    site.place = place;
    site.source_text = site.field = text;
  }
  report.diagnoses[0].finding = report.notes[0] = {"code", Severity::note, text, text, text};
  report.diagnoses[0].threads = {{.field = text, .place = place}};
  report.stacks = {{{text, text}, 0, 0.5}};
  report.sources = {{text, {text}}};
  return report;
}

std::string table_of(const Report& report, std::size_t columns = 100) {
  return render({.columns = columns}, report, std::nullopt);
}

Json json_of(const Report& report, std::optional<std::size_t> top = std::nullopt) {
  return Json::parse(render({.format = Format::json}, report, top));
}

// Each row's cells by their column's name.
std::vector<std::map<std::string, std::string>> csv_of(const Report& report) {
  const std::string csv = render({.format = Format::csv}, report, std::nullopt);
  const auto lines = split(trim(csv), '\n');
  const auto names = split(lines.front(), ',');
  std::vector<std::map<std::string, std::string>> rows;
  for (std::size_t at = 1; at < lines.size(); ++at) {
    auto& row = rows.emplace_back();
    std::size_t column = 0;
    bool is_quoted = false;
    for (const char letter : lines[at]) {
      if (letter == '"') {
        is_quoted = !is_quoted;
      } else if (letter == ',' && !is_quoted) {
        ++column;
      } else {
        row[std::string(names.at(column))] += letter;
      }
    }
    EXPECT_EQ(column + 1, names.size()) << lines[at];
  }
  return rows;
}

TEST(WhereTable, NamesTheDataTheLineAndTheFix) {
  EXPECT_EQ(table_of(simulation()), R"(
Memory-bound: about 60% of 2.1 s of CPU time waits for memory (estimated)

share  data                                              size  access
  54%  std::vector<Particle>, sim.cpp:41              512 MiB  stride 128, 8 of 64 bytes used
   6%  about 1.2 M blocks of 48 B, index.cpp:17  about 55 MiB  pointer chase

sim.cpp:88 in total_mass(), 54%    sum += p.mass;
  Reads Particle::mass and nothing else of each cache line.
  fix: keep mass in an array of its own

share  other code
   6%  liblzma.so.5+0x15a3c  pointer chase

note: liblzma.so.5: it is stripped
 fix: add symbols

418 look-ahead samples in 2.2 s; waiting 55% to 65% (95% interval, sampling error only)
)");
}

TEST(WhereTable, SaysWhatEachVerdictRestsOn) {
  Report report{.cpu_seconds = 3, .memory_share = 0.04, .verdict = MemoryVerdict::not_memory_bound};
  EXPECT_THAT(table_of(report), AllOf(HasSubstr("Not memory-bound: about 4% of 3.0 s of CPU time"),
                                      Not(HasSubstr("share"))));
  report.sampler = Sampler::timer;
  EXPECT_THAT(table_of(report), HasSubstr(": up to 4% of 3.0 s"));
  report.memory_share = 0;
  EXPECT_THAT(table_of(report), HasSubstr(": under 1% of 3.0 s"));
  report.verdict = MemoryVerdict::inconclusive;
  report.reason = "3 samples are too few";
  report.needed_cpu_seconds = 0.5;
  EXPECT_THAT(table_of(report), HasSubstr("Inconclusive: 3 samples are too few. A run with about "
                                          "0.50 s of CPU time is enough.\n"));
}

TEST(WhereViews, HardwareSamplesClaimNoCpuTime) {
  Report report = simulation();
  report.sampler = Sampler::hardware;
  report.seconds = report.cpu_seconds = report.kernel_seconds = std::nullopt;
  report.memory_share = report.memory_share_low = report.memory_share_high = std::nullopt;
  report.bursts.reset();
  report.verdict = MemoryVerdict::inconclusive;
  report.reason = "The file holds only loads.";
  EXPECT_THAT(table_of(report),
              AllOf(HasSubstr("only loads. Shares are of the sampled loads' latency."),
                    Not(HasSubstr("CPU time")), HasSubstr("418 hardware samples\n")));
  const Json json = json_of(report);
  for (const char* field : {"seconds", "cpu_seconds", "memory_share", "lookahead"})
    EXPECT_TRUE(json.at(field).is_null()) << field;
  EXPECT_EQ(json.at("unavailable"), report.reason);
  EXPECT_EQ(json.at("share_of"), "sampled_latency");
  EXPECT_THAT(folded_stacks(report), HasSubstr("main;lookup 60000\n"));
}

TEST(WhereTable, NamesEachKindOfStorage) {
  Report report;
  report.objects = {
      {.storage = Storage::global, .name = "table", .allocated = {.library = "a", .offset = 8}},
      {.storage = Storage::mapping, .name = "/data/words.db"},
      {.storage = Storage::mapping},
      {.storage = Storage::stack, .name = "[stack]"},
      {.allocated = {.library = "/lib/liblzma.so.5", .offset = 0x15a3c}, .allocations = 1},
      {.type = "Node", .allocations = 3000}};
  EXPECT_THAT(render({}, report, 9), AllOf(HasSubstr("global table  "), HasSubstr("  words.db  "),
                                           HasSubstr("anonymous mapping"), HasSubstr("the stack"),
                                           HasSubstr("heap block, liblzma.so.5+0x15a3c"),
                                           HasSubstr("Node, 3,000 blocks"), Not(HasSubstr("0 B"))));
}

TEST(WhereViews, SharingListsThreadsAndFields) {
  const Report report = with_false_sharing();
  EXPECT_THAT(table_of(report),
              AllOf(HasSubstr("shared between threads"),
                    HasSubstr("thread 101  writes Counters::hits (8 B at offset 0)  sim.cpp:88"),
                    HasSubstr("thread 102  reads 4 B at offset 8")));
  EXPECT_THAT(where_page(report), HasSubstr("Thread 101 writes Counters::hits"));
  const Json threads = json_of(report).at("findings").at(0).at("threads");
  EXPECT_EQ(threads.at(0).at("field"), "Counters::hits");
  EXPECT_EQ(threads.at(1).at("thread"), 102);
  EXPECT_TRUE(threads.at(1).at("field").is_null());
}

TEST(WhereTable, FitsOneScreenUnlessAskedForMore) {
  const Report report = crowded(40);
  for (const std::size_t columns : {80U, 100U}) {
    const std::string text = table_of(report, columns);
    EXPECT_LE(std::ranges::count(text, '\n'), 30) << text;
    EXPECT_THAT(text, AllOf(HasSubstr("fix: 0:"), HasSubstr("::visit()"),
                            HasSubstr("unordered_map<"), HasSubstr("index.cpp:17")));
    for (const auto line : split(text, '\n')) EXPECT_LE(display_width(line), columns) << line;
  }
  EXPECT_THAT(render({}, report, 10), AllOf(HasSubstr("fix: 9:"), Not(HasSubstr("fix: 10:"))));
  EXPECT_THAT(table_of(report, 1), HasSubstr("sim.cpp:41 in visit()"));
}

TEST(WhereNames, LoseTheirLeastTellingPartsFirst) {
  const std::string name = "app::Index<std::pair<int, Node>, Less>::find";
  EXPECT_EQ(shortened_name(name, 44), name);
  EXPECT_EQ(shortened_name(name, 40), "app::Index<std::pair<...>, Less>::find");
  EXPECT_EQ(shortened_name(name, 21), "app::Index<...>::find");
  EXPECT_EQ(shortened_name(name, 16), "Index<...>::find");
  EXPECT_EQ(shortened_name("(anonymous namespace)::walk", 40), "walk");
  EXPECT_EQ(shortened_name("geometry::operator<<", 12), "operator<<");
  EXPECT_EQ(shortened_name("größenänderung", 7), "größ...");
}

TEST(WhereJson, HasTheFixedFieldsAndNullForTheUnknown) {
  const Json json = json_of(simulation());
  const Json expected = Json::parse(R"({
    "schema": 1, "type": "where", "sampler": "lookahead", "method": "estimated", "seconds": 2.2,
    "samples": 418, "memory_share": 0.6, "verdict": "memory-bound", "reason": null,
    "lookahead": {"ended_by_unknown": 3},
    "objects": [
      {"storage": "heap", "name": null, "file": "/src/sim.cpp", "line": 41, "bytes": 536870912,
       "allocations": 1, "share": 0.54, "offset": "0x1200", "size_estimated": false},
      {"block_bytes": 48, "size_estimated": true, "library": null, "offset": null, "type": null},
      {"storage": "stack", "file": null, "line": null, "bytes": null, "pattern": null}],
    "sites": [
      {"function": "total_mass", "file": "/src/sim.cpp", "line": 88, "share": 0.54, "object": 0,
       "field": "Particle::mass", "pattern": "strided", "stride_bytes": 128, "used_bytes_per_line": 8},
      {"function": null, "line": null, "field": null, "stride_bytes": null, "offset": "0x15a3c"}],
    "findings": [{"code": "sparse_lines", "site": 0, "object": 0, "share": 0.54},
                 {"code": "no_symbols"}]})")
                            .flatten();
  for (const auto& [path, value] : expected.items())
    EXPECT_EQ(json.at(Json::json_pointer(path)), value) << path;
  EXPECT_FALSE(json.contains("unavailable"));
  EXPECT_EQ(json_of({}).at("objects"), Json::array());
  EXPECT_NE(json_of({}).at("unavailable"), "");
}

TEST(WhereJson, NoIndexPointsPastACutArray) {
  const Json json = json_of(crowded(5), 3);
  const auto column = [&](const char* rows, const char* field) {
    Json values;
    for (const Json& row : json.at(rows)) values.push_back(row.value(field, Json("absent")));
    return values.dump();
  };
  EXPECT_EQ(json.at("objects").size(), 3);
  EXPECT_EQ(column("sites", "object"), "[null,null,2]");
  EXPECT_EQ(column("findings", "site"), R"([1,2,null,"absent"])");
  EXPECT_EQ(column("findings", "object"), R"([null,2,1,"absent"])");
}

TEST(WhereCsv, IsOneTableWithAKindForEachRow) {
  auto rows = csv_of(simulation());
  std::string kinds;
  for (auto& row : rows) kinds += row["kind"] + " ";
  ASSERT_EQ(kinds, "summary object object object site site finding finding ");
  EXPECT_EQ(rows[0]["verdict"], "memory-bound");
  EXPECT_EQ(rows[0]["type"], "");
  EXPECT_EQ(rows[1]["type"], "std::vector<Particle>");
  EXPECT_EQ(rows[3]["bytes"], "");
  EXPECT_EQ(rows[5]["object"], rows[2]["index"]);
  EXPECT_EQ(rows[6]["advice"], "keep mass in an array of its own");
}

TEST(WhereFolded, AddsUpEqualStacksInMicroseconds) {
  EXPECT_EQ(folded_stacks(simulation()),
            "main;lookup 126000\nmain;total_mass;[std::vector<Particle>, sim.cpp:41] 1134000\n");
}

TEST(WherePage, ShowsHotLinesInContextAndLinksToThem) {
  Report report = simulation();
  report.sites.push_back({.place = report.sites[0].place, .share = 0.02});
  report.sites.push_back({.place = {"edited", "/src/sim.cpp", 500}, .share = 0.01});
  EXPECT_THAT(where_page(report),
              AllOf(HasSubstr("default-src 'none'"), HasSubstr("Memory-bound: about 60%"),
                    HasSubstr(R"(<a href="#f0-88">sim.cpp:88 in total_mass()</a>)"),
                    HasSubstr(R"(<tr id="f0-88" class="hot">)"), HasSubstr(">56.0%<"),
                    HasSubstr("    statement_83();"), HasSubstr("statement_41();"),
                    Not(HasSubstr("statement_60();")), Not(HasSubstr("#f0-500")),
                    HasSubstr("keep mass in an array of its own")));
}

TEST(WherePage, StaysSmall) {
  const std::string page = where_page(crowded(1000));
  EXPECT_LT(page.size(), 400'000);
  EXPECT_THAT(page, HasSubstr("And 950 more"));
}

void expect_only_text(const std::string& text) {
  const Report report = with_text_everywhere(text);
  const std::string page = where_page(report);
  const std::string folded = folded_stacks(report);
  const std::string csv = render({.format = Format::csv}, report, std::nullopt);
  for (const std::string& output : {table_of(report), page, folded, csv}) {
    ASSERT_TRUE(utf8::is_valid(output));
    EXPECT_TRUE(std::ranges::none_of(utf8::utf8to32(output), [](char32_t letter) {
      return (letter < ' ' && letter != '\n') || (letter >= 0x7f && letter < 0xa0) ||
             letter == 0x202e;
    })) << output;
  }
  const std::string harmless_page = where_page(with_text_everywhere("x"));
  for (const char markup : {'<', '>', '"', '\n'})
    EXPECT_EQ(std::ranges::count(page, markup), std::ranges::count(harmless_page, markup));
  EXPECT_EQ(std::ranges::count(folded, ';'), 2);
  EXPECT_EQ(std::ranges::count(folded, '\n'), 1);
  EXPECT_EQ(csv_of(report).size(), 8);
  EXPECT_EQ(json_of(report).at("sites").size(), 2);
}

TEST(WhereViews, TheUsersTextStaysText) {
  const std::vector<std::string> pieces{"\x1b[2J",
                                        "\xc2\x9b",
                                        "\xff",
                                        "\xe2\x82",
                                        "</script>",
                                        "<b x=\"",
                                        "'",
                                        ";",
                                        ",",
                                        "\n",
                                        "\r",
                                        "=cmd",
                                        "{}",
                                        "::",
                                        ">",
                                        "(",
                                        "é",
                                        {'\0'},
                                        utf8::utf32to8(std::u32string{0x202e})};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable
  for (int round = 0; round < 20; ++round) {
    std::string text = "x";
    for (int piece = 0; piece < round + 2; ++piece) text += pieces[random() % pieces.size()];
    expect_only_text(text + "x");
  }
  expect_only_text(fmt::format("{}", fmt::join(pieces, "")));
  EXPECT_EQ(csv_of(with_text_everywhere("=cmd")).at(4).at("function"), "'=cmd");
  EXPECT_EQ(json_of(with_text_everywhere("a\n<b>")).at("sites").at(0).at("source"), "a\n<b>");
}

}  // namespace
}  // namespace bytelane::profile::views_test
