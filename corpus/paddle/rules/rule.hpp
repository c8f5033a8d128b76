#pragma once

#include "corpus/paddle/builder.hpp"

// What the table of APIs calls where an op alone will not do: mostly arithmetic on shapes.
namespace lockstep::corpus::paddle {

struct Rule {
  std::string_view name;
  Value (*apply)(Builder& builder, const Values& arguments);
};

using Rules = std::vector<Rule>;

Rules value_rules();
Rules shape_rules();
Rules indexing_rules();
Rules subscript_rules();
Rules network_rules();
Rules product_rules();

const Rule* find_rule(std::string_view name);

// The axes of that rank in order, with one moved to another place.
Integers axes_with_move(std::int64_t rank, std::int64_t from, std::int64_t to);

}  // namespace lockstep::corpus::paddle
