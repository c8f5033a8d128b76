"""A graph of ONNX nodes, and its run as one model on ONNX Runtime."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, Callable

import numpy as np
import onnxruntime as ort
from common import DTYPE_NAMES, DTYPES, Missing, Unsupported
from onnx_proto import TYPES, attribute_proto, input_proto, message, tensor_proto

# Release 1.15 has all its kernels for opset 18. A model that needs a later op or mode says so.
OPSET = 18
LATER = {
    "wrap": 19, "Gelu": 20, "GroupNormalization": 21, "RMSNormalization": 23, "Attention": 23,
    "CumProd": 26,
}  # fmt: skip

RELEASE = tuple(map(int, ort.__version__.split(".")[:2]))
if RELEASE < (1, 19) and not np.__version__.startswith("1."):
    # Such a pair imports, and then crashes in the first call.
    raise ImportError(f"onnxruntime {ort.__version__} needs numpy<2")
ort.set_default_logger_severity(4)


class Node:
    def __init__(self, op: str, inputs: Any, attributes: dict[str, Any], count: int) -> None:
        self.op, self.inputs, self.attributes, self.count = op, inputs, attributes, count


class Value:
    """An input, an initializer, or one output of a node."""

    def __init__(self, source: Any, index: int = 0, is_input: bool = False) -> None:
        self.source, self.index, self.is_input = source, index, is_input

    @functools.cached_property
    def array(self) -> Any:
        """Rows ask for an intermediate's dtype or shape, which a run of its part tells."""
        is_computed = isinstance(self.source, Node)
        return evaluate([self], [], "disabled", DEVICE)[0] if is_computed else self.source

    @property
    def dtype(self) -> str:
        return DTYPE_NAMES[self.array.dtype]

    @property
    def shape(self) -> list[int]:
        return list(self.array.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)


def nodes(op: str, count: int, *inputs: Any, **attributes: Any) -> list[Value]:
    """None is an absent input or attribute, and plain integers become i64 initializers."""
    values = [x if x is None or isinstance(x, Value) else constant(x, "i64") for x in inputs]
    while values[-1] is None:
        values.pop()
    source = Node(op, values, {k: v for k, v in attributes.items() if v is not None}, count)
    return [Value(source, index) for index in range(count)]


def node(op: str, *inputs: Any, **attributes: Any) -> Value:
    return nodes(op, 1, *inputs, **attributes)[0]


def constant(number: Any, dtype: str) -> Any:
    if number is None:
        return None
    if dtype == "bf16":
        bits = int(np.float32(number).view(np.uint32))
        return Value(np.array((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16))
    return Value(np.array(number).astype(DTYPES[dtype]))


def encoded(results: list[Value], kept: list[Value]) -> tuple[bytes, dict[str, Any]]:
    """The model and its inputs. What is kept is in the model even if nothing reads it."""
    stems: dict[int, str] = {}
    fields: list[tuple[int, Any]] = [(2, "case")]
    feeds, opsets = {}, [OPSET]

    def name_of(value: Value) -> str:
        source = value.source
        if id(source) not in stems:
            stem = stems[id(source)] = f"v{len(stems)}_"
            if isinstance(source, Node):
                inputs = ["" if x is None else name_of(x) for x in source.inputs]
                names = [f"{stem}{index}" for index in range(source.count)]
                attributes = [attribute_proto(*pair) for pair in source.attributes.items()]
                fields.append(
                    (1, message((1, inputs), (2, names), (4, source.op), (5, attributes)))
                )
                opsets.extend(
                    LATER.get(key, 0) for key in (source.op, source.attributes.get("mode", ""))
                )
            elif value.is_input:
                fields.append((11, input_proto(f"{stem}0", source)))
                feeds[f"{stem}0"] = source
            else:
                fields.append((5, tensor_proto(f"{stem}0", source)))
        return f"{stems[id(source)]}{value.index}"

    for value in kept:
        name_of(value)
    fields += [(12, message((1, name_of(value)))) for value in results]
    return message((1, 9), (7, message(*fields)), (8, message((2, max(opsets))))), feeds


@functools.lru_cache(64)
def session(model: bytes, mode: str, gpu: int | None) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False
    level = "ORT_DISABLE_ALL" if mode == "disabled" else f"ORT_ENABLE_{mode.upper()}"
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, level)
    provider: Any = "CPUExecutionProvider"
    if gpu is not None:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        # TF32 is on by default, and can be turned off from 1.18.
        has_switch = RELEASE >= (1, 18)
        provider = (
            "CUDAExecutionProvider",
            {"device_id": gpu, **({"use_tf32": 0} if has_switch else {})},
        )
    made = ort.InferenceSession(model, options, [provider])
    made.disable_fallback()
    if gpu is not None and "CUDAExecutionProvider" not in made.get_providers():
        raise Missing("the CUDA provider did not load")
    return made


def ort_value(array: Any) -> Any:
    if array.dtype != np.uint16:
        return ort.OrtValue.ortvalue_from_numpy(array)
    if not hasattr(ort.OrtValue, "ortvalue_from_numpy_with_onnx_type"):
        raise Unsupported("bf16 inputs")
    return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array, TYPES["bf16"])


def array_of(value: Any) -> Any:
    if value.data_type() != "tensor(bfloat16)":
        return value.numpy().copy()
    size = 2 * int(np.prod(value.shape()))
    data = ctypes.string_at(value.data_ptr(), size) if size else b""
    return np.frombuffer(data, np.uint16).reshape(value.shape())


def evaluate(results: list[Value], kept: list[Value], mode: str, gpu: int | None) -> list[Any]:
    model, feeds = encoded(results, kept)
    inputs = {name: ort_value(array) for name, array in feeds.items()}
    return [array_of(x) for x in session(model, mode, gpu).run_with_ort_values(None, inputs)]


def run(
    program: Callable[..., Any], arrays: list[Any], buffers: list[str], mode: str, gpu: int | None
) -> list[Any]:
    global DEVICE
    DEVICE = gpu
    count = len(buffers)
    values = [Value(np.asarray(x, order="C"), is_input=i >= count) for i, x in enumerate(arrays)]
    # An initializer cannot be read back by name, so buffers return as they came.
    return evaluate(program(*values), values[:count], mode, gpu) + arrays[:count]


DEVICE: int | None = None
