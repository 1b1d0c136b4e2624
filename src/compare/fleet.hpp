#pragma once

#include <cstdint>
#include <map>

#include "compare/comparison.hpp"

namespace bytelane::compare {

// One result from each of many nodes, reduced to a few bytes for each figure.
class Fleet {
 public:
  static constexpr std::uint32_t measured = 0;

  struct Cell {
    std::uint32_t column = 0;
    std::uint32_t method = 0;          // an index of `methods`
    std::uint32_t missing = measured;  // else an index of `texts`
    double value = 0;
  };
  struct Node {
    std::string name;
    std::uint32_t cpu = 0;  // these two are indices of `texts`
    std::uint32_t subject = 0;
    std::vector<Cell> cells;
  };

  // Throws Error if the result's command failed.
  void add(const Result& result);

  std::vector<Quantity> columns;  // without values
  std::vector<Quantity> methods;  // only their bases and units
  std::vector<std::string> texts{""};
  std::vector<Node> nodes;

 private:
  std::uint32_t index_of(const std::string& text);
  std::uint32_t method_of(const Quantity& quantity);

  std::map<std::string, std::uint32_t> column_indices_;
  std::map<std::string, std::uint32_t> method_indices_;
  std::map<std::string, std::uint32_t> text_indices_{{"", 0}};
};

}  // namespace bytelane::compare
