#include "corpus/paddle/rules/rule.hpp"

#include <map>

namespace lockstep::corpus::paddle {

const Rule* find_rule(std::string_view name) {
  static const std::map<std::string_view, Rule> rules = [] {
    std::map<std::string_view, Rule> all;
    for (const auto group : {value_rules, shape_rules, indexing_rules, subscript_rules,
                             network_rules, product_rules}) {
      for (const Rule& rule : group()) all.emplace(rule.name, rule);
    }
    return all;
  }();
  const auto found = rules.find(name);
  return found != rules.end() ? &found->second : nullptr;
}

Integers axes_with_move(std::int64_t rank, std::int64_t from, std::int64_t to) {
  Integers axes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (axis != from) axes.push_back(axis);
  }
  axes.insert(axes.begin() + to, from);
  return axes;
}

}  // namespace lockstep::corpus::paddle
