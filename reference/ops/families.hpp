#pragma once

#include "reference/op.hpp"

namespace lockstep::reference {

using Kind = Parameter::Kind;

inline const Value none;

// Gives that trait to all but the named ops.
Ops monotonic(Ops ops, std::initializer_list<std::string_view> exceptions = {});

Ops activation_ops();
Ops arithmetic_ops();
Ops attention_ops();
Ops conversion_ops();
Ops elementary_ops();
Ops function_ops();
Ops logic_ops();
Ops loss_ops();
Ops movement_ops();
Ops reduction_ops();
Ops rrelu_ops();
Ops normalization_ops();
Ops image_ops();
Ops product_ops();
Ops convolution_ops();
Ops indexing_ops();
Ops rearranging_ops();
Ops order_ops();
Ops statistics_ops();
Ops selection_ops();
Ops slicing_ops();

inline constexpr std::array families{
    activation_ops,  arithmetic_ops, conversion_ops,    elementary_ops, function_ops,
    logic_ops,       rrelu_ops,      normalization_ops, image_ops,      product_ops,
    convolution_ops, indexing_ops,   rearranging_ops,   order_ops,      statistics_ops,
    loss_ops,        movement_ops,   reduction_ops,     selection_ops,  slicing_ops,
    attention_ops};

}  // namespace lockstep::reference
