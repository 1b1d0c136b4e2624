#include "diagnose/dimm_locators.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace bytelane {
namespace {

constexpr int most_slots_per_channel = 3;
using Tokens = std::vector<std::string>;

bool is_number(const std::string& token) { return is_digit(token[0]); }

// "P1-DIMMA2" is p, 1, dimm, a, 2.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  bool continues = false;
  for (const char letter : lower_case(text)) {
    const bool is_part = is_digit(letter) || (letter >= 'a' && letter <= 'z');
    if (is_part && continues && is_number(tokens.back()) == is_digit(letter) &&
        tokens.back() != "dimm" && tokens.back() != "channel") {
      tokens.back() += letter;
    } else if (is_part) {
      tokens.emplace_back(1, letter);
    }
    continues = is_part;
  }
  return tokens;
}

std::string joined(const Tokens& tokens, std::size_t count) {
  std::string key;
  for (std::size_t at = 0; at < count; ++at) key += tokens[at] + " ";
  return key;
}

// "CPU 1", "PROC 1 DIMM 3", "P0_Node0"
std::string named_socket(const Tokens& tokens) {
  static constexpr std::array<std::string_view, 6> names{"p",         "cpu",    "proc",
                                                         "processor", "socket", "skt"};
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const bool is_name =
        std::ranges::count(names, tokens[at]) > 0 && (tokens[at] != "p" || at == 0);
    if (is_name && is_number(tokens[at + 1])) return tokens[at + 1];
  }
  return {};
}

// "P0_Node1_Channel2_Dimm0", "Controller0-ChannelA"
std::string named_channel(const Tokens& tokens) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at] == "channel" || tokens[at] == "ch") return joined(tokens, at + 2);
  }
  return {};
}

// "DIMM_B2": channel B, slot 2.
std::string lettered_channel(const Tokens& tokens) {
  const std::size_t count = tokens.size();
  if (count < 2 || tokens[count - 2].size() != 1 || is_number(tokens[count - 2]) ||
      parse_int(tokens.back()).value_or(9) > most_slots_per_channel) {
    return {};
  }
  return joined(tokens, count - 1);
}

// Dell's "A1" to "B12": the letter is the socket.
std::string lettered_socket(const Tokens& tokens) {
  const std::size_t first = tokens.size() == 3 && tokens[0] == "dimm" ? 1 : 0;
  return tokens.size() == first + 2 && tokens[first].size() == 1 && is_number(tokens.back())
             ? tokens[first]
             : "";
}

std::vector<std::string> keys_by(const std::vector<Dimm>& slots, std::string Dimm::*text,
                                 std::string (*key_of)(const Tokens&)) {
  std::vector<std::string> keys;
  for (const Dimm& slot : slots) {
    keys.push_back(key_of(tokens_of(slot.*text)));
    if (keys.back().empty()) return {};
  }
  return keys;
}

std::map<std::string, int> slots_by_key(const std::vector<std::string>& keys) {
  std::map<std::string, int> counts;
  for (const auto& key : keys) ++counts[key];
  return counts;
}

bool has_crowded_key(const std::vector<std::string>& keys) {
  return std::ranges::any_of(
      slots_by_key(keys), [](const auto& entry) { return entry.second > most_slots_per_channel; });
}

}  // namespace

std::vector<std::string> socket_keys(const std::vector<Dimm>& slots) {
  for (const auto text : {&Dimm::locator, &Dimm::bank}) {
    if (auto keys = keys_by(slots, text, named_socket); !keys.empty()) return keys;
  }
  auto keys = keys_by(slots, &Dimm::locator, lettered_socket);
  return has_crowded_key(keys) ? keys : std::vector<std::string>{};
}

std::vector<std::string> channel_keys(const std::vector<Dimm>& slots) {
  for (auto keys :
       {keys_by(slots, &Dimm::bank, named_channel), keys_by(slots, &Dimm::locator, named_channel),
        keys_by(slots, &Dimm::locator, lettered_channel)}) {
    // One key for all, as in "J1" and "J2", is no sign of one channel.
    if (!has_crowded_key(keys) && (slots_by_key(keys).size() > 1 || keys.size() == 1)) return keys;
  }
  return {};
}

}  // namespace bytelane
