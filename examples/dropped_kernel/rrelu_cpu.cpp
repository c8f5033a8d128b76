#include <algorithm>
#include <lockstep/lockstep.hpp>

LOCKSTEP_KERNEL(rrelu, CPU, float) {
  const lockstep::Tensor x = call.input(0);
  const auto slope = static_cast<float>((call.real("lower") + call.real("upper")) / 2);
  std::transform(x.data<float>(), x.data<float>() + x.count(), call.output<float>(x.shape),
                 [=](float in) { return in < 0 ? in * slope : in; });
}
