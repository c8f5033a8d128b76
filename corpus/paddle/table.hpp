#pragma once

#include "corpus/paddle/value.hpp"

// frameworks/paddle_apis.txt, whose opening comment describes the notation.
namespace lockstep::corpus::paddle {

// One way to turn a call into steps.
struct Mapping {
  Value result;
  Values conditions;
  Values preparations;
  std::vector<std::string> covered;  // the parameters that it accounts for
};

struct Parameter {
  std::string name;
  std::optional<Value> fallback;
  bool takes_the_rest = false;
};

struct Api {
  std::string own_name;  // what `$` stands for
  std::vector<Parameter> parameters;
  std::vector<Mapping> mappings;
};

inline bool is_parameter(const Value& value) {
  return value.is(Value::Kind::name) || (value.is(Value::Kind::real) && value.text == "nan");
}

// By a full name such as "paddle.Tensor.sum". Null if the table lacks it.
const Api* find_api(std::string_view name);

}  // namespace lockstep::corpus::paddle
