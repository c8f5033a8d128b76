#include <lockstep/lockstep.hpp>

#include "add.hpp"

LOCKSTEP_OP("add(a[n], b[n]); dtypes=f32; layouts=contiguous; n % 4 == 0; alignment=16") {
  const lockstep::Tensor a = call.input(0);
  add(a.data<float>(), call.input(1).data<float>(), call.output<float>(a.shape), a.count());
}
