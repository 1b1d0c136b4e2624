#include "profile/symbols/names.hpp"

// Link with -liberty: unlike __cxa_demangle it knows Rust, and can leave out parameters. This
// keeps it from declaring a basename that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace bytelane::profile {
namespace {

constexpr std::size_t not_found = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> integer_names = {{
    {"long long unsigned int", "unsigned long long"},
    {"long unsigned int", "unsigned long"},
    {"short unsigned int", "unsigned short"},
    {"long int", "long"},
    {"short int", "short"},
}};

void replace_each(std::string& text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != not_found; at += with.size()) {
    text.replace(at, old.size(), with);
  }
}

// One past the bracket that closes the one at `start`; not_found if none does.
std::size_t end_of_brackets(std::string_view text, std::size_t start, char closer) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (text[at] == text[start]) ++depth;
    if (text[at] == closer && --depth == 0) return at + 1;
  }
  return not_found;
}

// Removes each `prefix`, which ends in an opening bracket, with all up to the closing one.
void erase_bracketed(std::string& text, std::string_view prefix, char closer) {
  for (std::size_t at = 0; (at = text.find(prefix, at)) != not_found;) {
    const std::size_t end = end_of_brackets(text, at + prefix.find_first_of("<[("), closer);
    if (end == not_found) return;
    text.erase(at, end - at);
  }
}

// The demangler keeps the parameters of lambdas, and of the functions around a local name.
void erase_parameter_lists(std::string& name) {
  for (std::size_t at = 1; (at = name.find('(', at)) != not_found;) {
    const std::string_view before(name.data(), at);
    const std::size_t end = end_of_brackets(name, at, ')');
    if (end == not_found) return;
    const std::string_view after = std::string_view(name).substr(end);
    constexpr std::string_view qualifier = " const";
    const std::size_t qualifier_letters = after.starts_with(" const::") ? qualifier.size() : 0;
    const bool follows_name = (is_name_letter(before.back()) && !before.ends_with("operator")) ||
                              before.back() == '>' || before.back() == ')';
    if (before.ends_with("{lambda") ||
        (follows_name && after.substr(qualifier_letters).starts_with("::"))) {
      name.erase(at, end - at + qualifier_letters);
    } else {
      ++at;
    }
  }
}

// A lambda's class is $_0 or {lambda#1}, or has no number at all, by compiler and linkage.
void name_lambdas_alike(std::string& name) {
  for (const auto& [numbered, plain] : {std::pair("$_", "{lambda}"), {"{lambda#", "{lambda"}}) {
    for (std::size_t at = 0; (at = name.find(numbered, at)) != not_found; ++at) {
      const std::size_t end = name.find_first_not_of(decimal_digits, at + std::strlen(numbered));
      name.replace(at, end - at, plain);
    }
  }
  replace_each(name, "}::operator()", "}");
}

// As in std::array<int, 4UL>.
void erase_number_suffixes(std::string& name) {
  for (std::size_t at = 1; (at = name.find_first_of(decimal_digits, at)) != not_found;) {
    const bool is_number = !is_name_letter(name[at - 1]);
    at = name.find_first_not_of(decimal_digits, at);
    if (is_number && at != not_found) name.erase(at, name.find_first_not_of("ULul", at) - at);
  }
}

std::string demangled_by(char* (*demangler)(const char*, int), const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(demangler(symbol.c_str(), DMGL_NO_OPTS),
                                                    std::free);
  return name ? name.get() : "";
}

}  // namespace

std::string readable_symbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  if (symbol.starts_with("_R") || symbol.starts_with("_ZN")) {
    const std::string name =
        demangled_by(rust_demangle, std::string(symbol.substr(0, symbol.find(".llvm."))));
    if (!name.empty()) return short_type_name(name);
  }
  if (symbol.starts_with("_Z")) {
    std::string name =
        demangled_by(cplus_demangle_v3, std::string(symbol.substr(0, symbol.find('.'))));
    if (!name.empty()) {
      erase_bracketed(name, "[abi:", ']');
      erase_parameter_lists(name);
      name_lambdas_alike(name);
      return short_type_name(name);
    }
  }
  // Go's dots are part of the name.
  for (const std::string_view clone : {".cold", ".isra.", ".constprop.", ".part.", ".lto_priv.",
                                       ".llvm.", ".localalias", "._omp_fn.", ".omp_outlined"}) {
    symbol = symbol.substr(0, symbol.find(clone, 1));
  }
  const std::size_t last = symbol.find_last_not_of(decimal_digits);
  const bool is_numbered = last != not_found && last > 0 && symbol[last] == '.';  // a static in C
  return std::string(is_numbered ? symbol.substr(0, last) : symbol);
}

std::string without_paths(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    text += letter;
    if (!text.ends_with("::")) continue;
    text.erase(text.find_last_of("<([&*, ") + 1);
  }
  return text;
}

std::string short_type_name(std::string_view name) {
  std::string text(name);
  replace_each(text, "(anonymous namespace)::", "");
  for (const std::string_view inner : {"std::__cxx11::", "std::__1::"}) {
    replace_each(text, inner, "std::");
  }
  for (const std::string_view argument :
       {", std::allocator<", ", std::char_traits<", ", std::less<", ", std::hash<",
        ", std::equal_to<", ", std::default_delete<"}) {
    erase_bracketed(text, argument, '>');
  }
  for (const std::string_view argument :
       {", alloc::alloc::Global", ", std::hash::random::RandomState"}) {
    replace_each(text, argument, "");
  }
  for (std::size_t at = 0; (at = text.find(" >", at)) != not_found;) text.erase(at, 1);
  erase_number_suffixes(text);
  for (const auto& [gccs, usual] : integer_names) replace_each(text, gccs, usual);
  replace_each(text, "std::basic_string<char>", "std::string");
  return text;
}

}  // namespace bytelane::profile
