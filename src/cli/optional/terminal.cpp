#include "cli/terminal.hpp"

#include <langinfo.h>
#include <unistd.h>

#include <array>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <map>

#include "base/errors.hpp"

#define NCURSES_NOMACROS
#include <curses.h>

// NOLINTBEGIN(concurrency-mt-unsafe): only the main thread uses the locale and the environment
namespace bytelane::cli {
namespace {

// The sampling loop handles requests to stop. These signals must restore the terminal too.
constexpr std::array fatal_signals{SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
                                   SIGABRT, SIGUSR1, SIGUSR2, SIGALRM};

void restore_and_die(int signal) {
  endwin();  // NOLINT(bugprone-signal-handler): as ncurses's own handlers do
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int attribute_of(Tone tone, bool has_colour) {
  if (tone == Tone::heading) return A_BOLD;
  if (tone == Tone::faint) return A_DIM;
  if (tone == Tone::plain) return A_NORMAL;
  return has_colour ? COLOR_PAIR(static_cast<int>(tone)) : static_cast<int>(A_BOLD);
}

// ncurses would wrap a longer line.
std::string first_columns(const std::string& text, std::size_t columns) {
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    if ((static_cast<unsigned char>(text[end]) & 0xc0U) != 0x80 && columns-- == 0) break;
  }
  return text.substr(0, end);
}

}  // namespace

Terminal::Terminal() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    throw Error(ErrorKind::bad_input, "top needs a terminal",
                "for a file or a pipe, use record, mem or nvlink");
  }
  std::setlocale(LC_CTYPE, "");
  has_unicode_ = std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  if (newterm(nullptr, stdout, stdin) == nullptr) {
    throw Error(ErrorKind::bad_input, "this terminal's type is unknown", "try TERM=xterm");
  }
  for (const int signal : fatal_signals) std::signal(signal, restore_and_die);
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  nodelay(stdscr, true);
  set_escdelay(25);
  const char* no_colour = std::getenv("NO_COLOR");
  has_colour_ = has_colors() && (no_colour == nullptr || *no_colour == '\0');
  if (has_colour_) {
    start_color();
    use_default_colors();
    init_pair(static_cast<short>(Tone::good), COLOR_GREEN, -1);
    init_pair(static_cast<short>(Tone::doubtful), COLOR_YELLOW, -1);
    init_pair(static_cast<short>(Tone::bad), COLOR_RED, -1);
  }
  rows_ = static_cast<std::size_t>(LINES);
  columns_ = static_cast<std::size_t>(COLS);
}

Terminal::~Terminal() {
  endwin();
  for (const int signal : fatal_signals) std::signal(signal, SIG_DFL);
}

Style Terminal::style() const { return {.unicode = has_unicode_, .columns = columns_}; }

std::optional<Key> Terminal::key() {
  static const std::map<int, Key> keys{
      {'q', Key::quit},      {' ', Key::pause},         {'p', Key::pause},
      {'+', Key::longer},    {'=', Key::longer},        {'-', Key::shorter},
      {'d', Key::detail},    {'h', Key::help},          {'?', Key::help},
      {'k', Key::up},        {KEY_UP, Key::up},         {'j', Key::down},
      {KEY_DOWN, Key::down}, {KEY_PPAGE, Key::page_up}, {KEY_NPAGE, Key::page_down},
      {KEY_HOME, Key::home}, {KEY_END, Key::end},       {KEY_RESIZE, Key::resize}};
  for (int code = getch(); code != ERR; code = getch()) {
    rows_ = static_cast<std::size_t>(LINES);
    columns_ = static_cast<std::size_t>(COLS);
    if (keys.contains(code)) return keys.at(code);
  }
  return std::nullopt;
}

void Terminal::draw(const std::vector<Cell>& lines) const {
  erase();
  for (std::size_t row = 0; row < std::min(rows_, lines.size()); ++row) {
    attrset(attribute_of(lines[row].tone, has_colour_));
    mvaddstr(static_cast<int>(row), 0, first_columns(lines[row].text, columns_).c_str());
  }
  refresh();
}

}  // namespace bytelane::cli
// NOLINTEND(concurrency-mt-unsafe)
