#pragma once

#include <optional>
#include <vector>

#include "views/table.hpp"

namespace bytelane::cli {

enum class Key : std::uint8_t {
  quit,
  pause,
  longer,
  shorter,
  detail,
  help,
  up,
  down,
  page_up,
  page_down,
  home,
  end,
  resize
};

// The whole screen, until the object goes or the program crashes.
class Terminal {
 public:
  // Throws Error where there is no terminal, or this build has no ncurses.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] Style style() const;
  [[nodiscard]] std::size_t rows() const { return rows_; }
  // Does not wait.
  [[nodiscard]] std::optional<Key> key();
  void draw(const std::vector<Cell>& lines) const;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  bool has_colour_ = false;
  bool has_unicode_ = false;
};

}  // namespace bytelane::cli
