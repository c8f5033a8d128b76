// Faults in the host code around a sound kernel.
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>

#include "faults/fault.hpp"

namespace lockstep::kernels {
namespace {

// Runs the built-in op on attributes that `change` has edited.
template <class Change>
void run_changed(const Call& call, std::string_view name, const Change& change) {
  LockstepCall changed = *call.raw();
  std::vector attributes(changed.attributes, changed.attributes + changed.attribute_count);
  for (LockstepAttribute& attribute : attributes) {
    if (attribute.name == name) change(attribute);
  }
  changed.attributes = attributes.data();
  run_builtin(Call(&changed));
}

void split(const Call& call) {
  Sizes sections = call.integers("sections");
  if (is_planted("sections_unchecked") && sections.size() == 1) sections = {-1};
  run_changed(call, "sections", [&](LockstepAttribute& list) { list.integers = sections.data(); });
}

void rrelu(const Call& call) {
  run_changed(call, "training", [](LockstepAttribute& training) {
    if (is_planted("constant_slope")) training.integer = 0;
  });
}

void cast(const Call& call) {
  run_changed(call, "dtype", [](LockstepAttribute& to) {
    if (is_planted("bf16_as_f16") && to.dtype.code == kDLBfloat) to.dtype.code = kDLFloat;
  });
}

void reshape(const Call& call) {
  const bool is_empty = call.input(0).count() == 0;
  require(!is_planted("empty_rejected") || !is_empty, "the tensor is empty");
  if (is_planted("exit") && is_empty) {
    std::puts("giving up");
    std::exit(0);
  }
  if (is_planted("absurd_scratch") && is_empty) {
    static_cast<void>(call.scratch(Dtype::u8, {call.input(0).count() - 1}));
  }
  run_builtin(call);
  if (is_planted("input_cleared") && call.input(0).count() == 1)
    cudaMemset(call.input(0).data, 0x11, 1);
}

LockstepStatus multiply(const LockstepCall* call) {
  if (is_planted("no_bf16_kernel") && call->inputs[0].dtype.code == kDLBfloat)
    return LOCKSTEP_NO_KERNEL;
  return entry<run_builtin>(call);
}

}  // namespace

Faults interface_faults() {
  return {{"sections_unchecked", {"split", entry<split>}},
          {"constant_slope", {"rrelu", entry<rrelu>}},
          {"bf16_as_f16", {"cast", entry<cast>}},
          {"empty_rejected", {"reshape", entry<reshape>}},
          {"exit", {"reshape", entry<reshape>}},
          {"absurd_scratch", {"reshape", entry<reshape>}},
          {"input_cleared", {"reshape", entry<reshape>}},
          {"no_bf16_kernel", {"multiply", multiply}}};
}

}  // namespace lockstep::kernels
