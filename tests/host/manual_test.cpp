#include "base/text.hpp"
#include "support/outcome.hpp"

namespace bytelane::test {
namespace {

// The lines that begin with "$ bytelane" run anywhere; those with sudo need hardware.
TEST(Manual, TheReadmesCommandsRun) {
  const std::string readme = content_of(BYTELANE_SOURCE_DIR "/README.md");
  int commands = 0;
  for (const auto line : split(readme, '\n')) {
    const bool needs_hardware = line.starts_with("$ sudo bytelane ");
    if (!line.starts_with("$ bytelane ") && !needs_hardware) continue;
    const Outcome outcome = shell("ln -s " BYTELANE_SOURCE_DIR "/examples .\n" +
                                  std::string(line.substr(line.find("bytelane"))));
    EXPECT_TRUE(outcome.status == 0 || (needs_hardware && outcome.status == 3)) << line << "\n"
                                                                                << outcome.err;
    ++commands;
  }
  EXPECT_GE(commands, 4);
}

TEST(Manual, TheCiRecipePassesAHarmlessCommitAndFailsAWorseOne) {
  if (shell("command -v valgrind && command -v git").status != 0)
    GTEST_SKIP() << "Valgrind or git is not installed";
  const Outcome outcome = shell(R"sh(
    sed -n '/^# ci.compare.sh/,/^```/p' )sh" BYTELANE_SOURCE_DIR
                                R"sh(/docs/guides/ci-regression.md | sed '$d' >compare.sh
    commit() {
      printf 'benchmark:\n\techo "int main() { static volatile char a[1 << 25]; for (int i = 0; i < %s; i += 64) a[i]; }" | cc -xc - -o $@\n' "$1" >Makefile
      git add Makefile && git -c user.name=test -c user.email=test@invalid commit -q --allow-empty -m test
    }
    for bytes in 30000000 31000000; do (
      mkdir -p $bytes/head && cd $bytes/head && git init -q && commit 30000000 && commit $bytes
      BASE=HEAD~ sh ../../compare.sh >&2
      echo $? $(grep -c 'gate failed' diff.md)
    ) done)sh");
  EXPECT_EQ(outcome.out, "0 0\n4 2\n") << outcome.err;
}

TEST(Manual, BashCompletesCommandsAndOptions) {
  const Outcome outcome = shell(R"sh(
    . <(bytelane generate bash)
    try() { COMP_WORDS=(bytelane "$@") COMP_CWORD=$#; _bytelane; echo "${COMPREPLY[*]}"; }
    try nv; try bench lo; try mem --by rank --pe; try explain banks --ind; try report ''; try stat -- ls --js
    try mem --json --by r; try bench --kernel t; try generate z)sh");
  EXPECT_EQ(outcome.out, "nvlink\nloaded\n--peak\n--index\n\n\nrank\ntriad\nzsh\n");
}

TEST(Manual, ZshCompletesAndTheManPageHasNoWarning) {
  if (shell("command -v zsh && command -v groff").status != 0)
    GTEST_SKIP() << "zsh or groff is not installed";
  const Outcome outcome = shell(R"sh(
    bytelane generate zsh >_bytelane
    zsh -fc 'compadd() { echo "$@"; }; fpath=(.); autoload _bytelane; words=(bytelane explain ""); CURRENT=3; _bytelane'
    bytelane generate man | groff -man -ww -Tascii -P-cbou)sh");
  EXPECT_THAT(outcome.out, testing::StartsWith("-- dram address align banks cache\n"));
  EXPECT_THAT(outcome.out, HasSubstr("--low-threshold SHARE"));
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace bytelane::test
