#pragma once

#include "cli/command.hpp"

namespace bytelane::cli {

// All three are made from the commands' own descriptions, and so cannot fall behind them.
[[nodiscard]] std::string man_page(const std::vector<Command>& commands);
[[nodiscard]] std::string bash_completion(const std::vector<Command>& commands);
[[nodiscard]] std::string zsh_completion(const std::vector<Command>& commands);

}  // namespace bytelane::cli
