"""What a framework's table is made of.

A table is a module that has:
  MODES          its calling paths, the plainest first
  ROWS           for each op, an expression over the op's operands and attributes
  DIALECT        where the framework documents another meaning than Lockstep's
  describe()     a Build
  dirty(size, gpu)                    leaves garbage where the next allocation of that size goes
  run(program, arrays, buffers, mode, gpu)
                 calls program(*tensors) by that path, and gives its results and then the buffers.
                 The first arrays are the buffers, and `buffers` has their names.
  refusal(error) a Refusal for an exception that means one, and otherwise None

Arrays are NumPy views of shared memory, in which uint16 stands for bf16. `gpu` is None for the CPU.
"""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

import numpy as np

NUMPY_NAMES = {
    "bool": "bool", "u8": "uint8", "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64",
    "f16": "float16", "bf16": "uint16", "f32": "float32", "f64": "float64",
}  # fmt: skip
DTYPES = {name: np.dtype(theirs) for name, theirs in NUMPY_NAMES.items()}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


class Build(NamedTuple):
    version: str
    commit: str = ""
    cuda: str = ""  # empty for a build without it
    architectures: str = ""  # as in "sm_80 compute_90"


class Refusal(Exception):
    verdict = ""


class Unsupported(Refusal):
    """The framework does not claim such a call. The text is a few words, such as "dtype"."""

    verdict = "skipped"


class Missing(Refusal):
    """It claims the call but has no kernel, ran it on another device, or lost a buffer."""

    verdict = "missing"


class DeviceFault(Refusal):
    """CUDA gave an error that lasts until the process ends."""

    verdict = "crash"


class Operand:
    def __init__(self, array: Any) -> None:
        self.array = array
        self.shape: tuple[int, ...] = array.shape

    @property
    def dtype(self) -> str:
        return DTYPE_NAMES[self.array.dtype]

    @property
    def is_float(self) -> bool:
        return "f" in self.dtype

    @property
    def values(self) -> Any:
        if self.dtype != "bf16":
            return self.array
        return (self.array.astype(np.uint32) << np.uint32(16)).view(np.float32)


class Call:
    """One step, for a dialect to look at. `call["axis"]` is an attribute."""

    def __init__(
        self, op: str, arrays: list[Any], attributes: dict[str, Any], gpu: int | None
    ) -> None:
        self.op = op
        self.is_on_gpu = gpu is not None
        self.operands = [Operand(array) for array in arrays]
        self.attributes = attributes

    def __getitem__(self, name: str) -> Any:
        return self.attributes[name]

    @property
    def x(self) -> Operand:
        return self.operands[0]


class Difference(NamedTuple):
    """Calls that the framework documents otherwise, and that are therefore skipped."""

    ops: str  # separated by spaces
    applies: Callable[[Call], Any]
    reason: str
    source: str


def outputs(result: Any) -> list[Any]:
    return list(result) if isinstance(result, (tuple, list)) else [result]


def window(x: Any, starts: list[int], stops: list[int], axes: Any, steps: Any) -> tuple[slice, ...]:
    index = [slice(None)] * x.ndim
    for i, axis in enumerate(axes or range(len(starts))):
        index[axis] = slice(starts[i], stops[i], steps[i] if steps else 1)
    return tuple(index)
