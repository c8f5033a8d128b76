#pragma once

#include <lockstep/target.h>

#include <vector>

namespace lockstep::kernels {

using Ops = std::vector<LockstepOp>;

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
Ops indexing_ops();
Ops rearranging_ops();
Ops order_ops();
Ops statistics_ops();
Ops selection_ops();

inline Ops all_ops() {
  Ops all;
  for (const Ops& family :
       {activation_ops(), arithmetic_ops(), conversion_ops(), elementary_ops(), function_ops(),
        logic_ops(), rrelu_ops(), normalization_ops(), image_ops(), product_ops(), indexing_ops(),
        rearranging_ops(), order_ops(), statistics_ops(), loss_ops(), movement_ops(),
        reduction_ops(), selection_ops(), attention_ops()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace lockstep::kernels
