#include "cli/command.hpp"

int main(int argc, char** argv) {
  return bytelane::cli::run({argv + 1, argv + argc}, {.kernel = &bytelane::linux_kernel()});
}
