#include "model/index_expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <utility>

#include "base/errors.hpp"
#include "bytelane/bank_model.hpp"

namespace bytelane::model {
namespace {

// Wide enough for any operation on two ints, so that overflow can be seen afterwards.
using Wide = std::int64_t;

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
  Wide (*apply)(Wide, Wide);
};

constexpr Wide truth(bool holds) { return holds ? 1 : 0; }

// Longer symbols first. The bitwise operators act on signed values, as they do in the user's code.
// NOLINTBEGIN(bugprone-signed-bitwise)
constexpr auto binary_operators = std::to_array<BinaryOperator>({
    {"||", 1, [](Wide a, Wide b) { return truth(a != 0 || b != 0); }},
    {"&&", 2, [](Wide a, Wide b) { return truth(a != 0 && b != 0); }},
    {"==", 6, [](Wide a, Wide b) { return truth(a == b); }},
    {"!=", 6, [](Wide a, Wide b) { return truth(a != b); }},
    {"<=", 7, [](Wide a, Wide b) { return truth(a <= b); }},
    {">=", 7, [](Wide a, Wide b) { return truth(a >= b); }},
    {"<<", 8, [](Wide a, Wide b) { return a << b; }},
    {">>", 8, [](Wide a, Wide b) { return a >> b; }},
    {"|", 3, [](Wide a, Wide b) { return a | b; }},
    {"^", 4, [](Wide a, Wide b) { return a ^ b; }},
    {"&", 5, [](Wide a, Wide b) { return a & b; }},
    {"<", 7, [](Wide a, Wide b) { return truth(a < b); }},
    {">", 7, [](Wide a, Wide b) { return truth(a > b); }},
    {"+", 9, [](Wide a, Wide b) { return a + b; }},
    {"-", 9, [](Wide a, Wide b) { return a - b; }},
    {"*", 10, [](Wide a, Wide b) { return a * b; }},
    {"/", 10, [](Wide a, Wide b) { return a / b; }},
    {"%", 10, [](Wide a, Wide b) { return a % b; }},
});
// NOLINTEND(bugprone-signed-bitwise)

constexpr std::string_view word_characters =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.";

// Evaluates as it parses. A branch that C would skip is not `live`: only its syntax counts.
// NOLINTBEGIN(misc-no-recursion): the depth is limited in operand().
class Evaluator {
 public:
  Evaluator(std::string_view text, std::span<const Variable> variables)
      : text_(text), variables_(variables) {}

  Wide whole() {
    const Wide value = conditional(true, 0);
    if (!rest().empty()) fail(at_, "expected an operator");
    return value;
  }

 private:
  [[noreturn]] void fail(std::size_t offset, const std::string& what) const {
    throw ExpressionError(fmt::format("{} at column {}", what, offset + 1), std::string(text_),
                          offset);
  }

  [[noreturn]] void fail_on_value(std::size_t offset, const std::string& what) const {
    if (variables_.empty()) fail(offset, what);
    fail(offset, fmt::format("for {} = {}, {}", variables_[0].name, variables_[0].value, what));
  }

  std::string_view rest() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    const std::string_view remaining = text_.substr(at_);
    if (remaining.starts_with("++") || remaining.starts_with("--")) {
      fail(at_, "++ and -- are not supported");
    }
    return remaining;
  }

  bool take(char symbol) {
    if (!rest().starts_with(symbol)) return false;
    ++at_;
    return true;
  }

  void expect(char symbol) {
    if (!take(symbol)) fail(at_, fmt::format("expected '{}'", symbol));
  }

  [[nodiscard]] Wide as_int(Wide value, std::size_t offset) const {
    if (!std::in_range<std::int32_t>(value)) fail_on_value(offset, "a 32-bit int overflows");
    return value;
  }

  Wide conditional(bool live, int depth) {
    const Wide condition = binary(1, live, depth);
    if (!take('?')) return condition;
    const Wide if_true = conditional(live && condition != 0, depth + 1);
    expect(':');
    const Wide if_false = conditional(live && condition == 0, depth + 1);
    return condition != 0 ? if_true : if_false;
  }

  Wide binary(int least_precedence, bool live, int depth) {
    Wide left = operand(live, depth);
    while (true) {
      const auto* found = std::ranges::find_if(
          binary_operators,
          [remaining = rest()](const auto& known) { return remaining.starts_with(known.symbol); });
      if (found == binary_operators.end() || found->precedence < least_precedence) return left;
      const std::size_t offset = std::exchange(at_, at_ + found->symbol.size());
      const bool is_decided = found->symbol == (left == 0 ? "&&" : "||");
      const Wide right = binary(found->precedence + 1, live && !is_decided, depth);
      left = live ? apply(*found, left, right, offset) : 0;
    }
  }

  [[nodiscard]] Wide apply(const BinaryOperator& operation, Wide left, Wide right,
                           std::size_t offset) const {
    const std::string_view symbol = operation.symbol;
    if ((symbol == "/" || symbol == "%") && right == 0) fail_on_value(offset, "division by zero");
    if ((symbol == "<<" || symbol == ">>") && (right < 0 || right > 31)) {
      fail_on_value(offset, fmt::format("a shift by {} is undefined", right));
    }
    return as_int(operation.apply(left, right), offset);
  }

  Wide operand(bool live, int depth) {
    if (depth > most_expression_depth) {
      fail(at_, fmt::format("more than {} levels of nesting", most_expression_depth));
    }
    if (take('(')) {
      const Wide value = conditional(live, depth + 1);
      expect(')');
      return value;
    }
    const std::size_t offset = at_;
    if (take('+')) return operand(live, depth + 1);
    if (take('!')) return truth(operand(live, depth + 1) == 0);
    if (take('~')) return -operand(live, depth + 1) - 1;
    if (take('-')) {
      const Wide value = operand(live, depth + 1);
      return live ? as_int(-value, offset) : 0;
    }
    const std::string_view word = rest().substr(0, rest().find_first_not_of(word_characters));
    if (word.empty()) fail(offset, "expected a number, a name or '('");
    at_ += word.size();
    return word[0] >= '0' && word[0] <= '9' ? literal(word, offset) : variable(word, offset);
  }

  [[nodiscard]] Wide literal(std::string_view word, std::size_t offset) const {
    std::string_view digits = word;
    int base = word.starts_with('0') ? 8 : 10;
    for (const auto& [prefix, prefix_base] : {std::pair{"0x", 16}, {"0X", 16}, {"0b", 2}}) {
      if (!word.starts_with(prefix)) continue;
      digits.remove_prefix(2);
      base = prefix_base;
    }
    std::int32_t value = 0;
    const char* const last = std::to_address(digits.end());
    const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, value, base);
    if (error != std::errc{} || end != last) {
      fail(offset, fmt::format("'{}' is not a 32-bit int without a suffix", word));
    }
    return value;
  }

  [[nodiscard]] Wide variable(std::string_view word, std::size_t offset) const {
    const auto found = std::ranges::find(variables_, word, &Variable::name);
    if (found != variables_.end()) return found->value;
    fail(offset,
         fmt::format("unknown name '{}' (write t for the lane, and numbers for the rest)", word));
  }

  std::string_view text_;
  std::span<const Variable> variables_;
  std::size_t at_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::int32_t evaluate_expression(std::string_view text, std::initializer_list<Variable> variables) {
  if (text.size() > most_expression_bytes) {
    throw bad_input("an expression has at most {} characters", most_expression_bytes);
  }
  return static_cast<std::int32_t>(Evaluator(text, variables).whole());
}

}  // namespace bytelane::model
