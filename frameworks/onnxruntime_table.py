"""ONNX Runtime, from 1.15. Rows build a graph, which runs as one model."""

from __future__ import annotations

import ctypes
import re
from typing import Any, NoReturn

import numpy as np
import onnxruntime as ort
from common import Build, Call, DeviceFault, Difference, Missing, Refusal, Unsupported
from onnx_proto import TYPES
from onnxruntime_graph import Value, constant, node, nodes
from onnxruntime_graph import run as run

MODES = ("all", "extended", "basic", "disabled")


def describe() -> Build:
    commit = re.search(r"git-commit-id=(\w+)", getattr(ort, "get_build_info", str)())
    return Build(ort.__version__, commit[1] if commit else "", getattr(ort, "cuda_version", ""))


def dirty(size: int, gpu: int | None) -> None:
    """Making a session would use up a dirty block, so glibc fills every one (M_PERTURB)."""
    ctypes.CDLL(None).mallopt(-6, 0xA5)


def refusal(error: Exception) -> Refusal | None:
    text = str(error)
    if re.search("is under development|only \\*guarantees\\*|No Op registered", text):
        return Unsupported("this op")
    if "Type Error" in text:
        return Unsupported("mixed dtypes" if "bound to different" in text else "this dtype")
    if "Could not find an implementation" in text or "Failed to find kernel" in text:
        return Missing("the schema allows the dtype, but there is no kernel")
    if "data type is not supported with" in text:
        return Missing("the kernel refuses a dtype that the schema allows")
    if "fallback to CPU EP has been explicitly disabled" in text:
        return Missing("the CUDA provider has no kernel")
    if "no kernel image" in text:
        return Missing("the build has no code for this GPU")
    if re.search(
        "illegal memory access|misaligned address|launch failure|device-side assert", text
    ):
        return DeviceFault(text.splitlines()[0])
    if "Failed to allocate memory" in text:
        return Unsupported("so much memory")
    return None


def lacks(what: str) -> NoReturn:
    raise Unsupported(what)


def cast(x: Value, dtype: str) -> Value:
    return node("Cast", x, to=TYPES[dtype])


def widened(result: Value, x: Value) -> Value:
    """Sums and products keep an integer dtype."""
    return result if "f" in x.dtype or x.dtype == "i64" else cast(result, "i64")


def reshaped(x: Value, shape: list[int]) -> Value:
    return node("Reshape", x, shape, allowzero=1)


def pair(sizes: list[int]) -> list[int]:
    return sizes * 2 if len(sizes) == 1 else sizes


def reduced(op: str, x: Value, axis: list[int] | None, keepdims: bool) -> Value:
    """Without noop_with_empty_axes, an empty list of axes would mean all of them."""
    return node(op, x, axis, keepdims=keepdims, noop_with_empty_axes=1 if axis == [] else None)


def position(op: str, x: Value, axis: list[int] | None, keepdims: bool) -> Value:
    if axis is None:
        result = node(op, reshaped(x, [-1]), keepdims=0)
        return reshaped(result, [1] * x.rank) if keepdims else result
    return node(op, x, axis=axis[0], keepdims=keepdims) if len(axis) == 1 else lacks("several axes")


def nonzero(x: Value, as_tuple: bool) -> Any:
    """NonZero gives a row for each axis."""
    rows = node("NonZero", x)
    if as_tuple and x.rank == 0:
        raise ValueError("a tuple needs an axis")
    return [node("Gather", rows, i) for i in range(x.rank)] if as_tuple else node("Transpose", rows)


def remainder(a: Value, b: Value) -> Value:
    if "f" in a.dtype:
        lacks("a floored remainder of floats")
    if not b.array.all():  # Mod raises on a divisor of 0, where any result would do
        b = Value(np.where(b.array == 0, np.ones_like(b.array), b.array), is_input=True)
    return node("Mod", a, b)


def unique(x: Value, return_inverse: bool, return_counts: bool) -> list[Value]:
    values, _, inverse, counts = nodes("Unique", 4, x)
    return [values] + [reshaped(inverse, x.shape)] * return_inverse + [counts] * return_counts


def split(x: Value, count: int | None, sections: list[int], axis: int) -> list[Value]:
    if count is not None:
        return nodes("Split", count, x, axis=axis, num_outputs=count)
    sizes = [x.shape[axis] - sum(sections) - 1 if size == -1 else size for size in sections]
    return nodes("Split", len(sizes), x, sizes, axis=axis)


def flipped(x: Value, axis: list[int] | None) -> Value:
    axes = list(range(x.rank)) if axis is None else axis
    back = [-1] * len(axes)
    return (
        node("Slice", x, back, [-(2**63)] * len(axes), axes, back) if axes else node("Identity", x)
    )


def tiled(x: Value, reps: list[int]) -> Value:
    extra = len(reps) - x.rank
    x = node("Unsqueeze", x, list(range(extra))) if extra > 0 else x
    return node("Tile", x, [1] * -extra + reps)


def padded(x: Value, pad: list[int], mode: str, value: float) -> Value:
    widths = pad + [0, 0] * (x.rank - len(pad) // 2)
    mode = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    filler = constant(value, x.dtype) if mode == "constant" else None
    return node("Pad", x, widths[::2][::-1] + widths[1::2][::-1], filler, mode=mode)


def windowed(
    op: str, inputs: list[Value], stride: Any, padding: Any, dilation: Any, **more: Any
) -> Value:
    strides, dilations = pair(stride), dilation and pair(dilation)
    pads = pair(padding) * 2 if any(padding) else None
    return node(op, *inputs, strides=strides, pads=pads, dilations=dilations, **more)


def linear(x: Value, weight: Value, bias: Value | None) -> Value:
    if x.rank == 2:
        return node("Gemm", x, weight, bias, transB=1)
    product = node("MatMul", x, node("Transpose", weight))
    return product if bias is None else node("Add", product, bias)


def resized(x: Value, size: list[int], mode: str, align_corners: bool) -> Value:
    sizes = x.shape[:2] + pair(size)
    if mode == "nearest":
        options = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
    else:
        how = "align_corners" if align_corners else "half_pixel"
        options = {"mode": "linear", "coordinate_transformation_mode": how}
    return node("Resize", x, None, None, sizes, **options)


def affine(x: Value, weight: Any, bias: Any, shape: list[int]) -> list[Value]:
    """The normalizations require a scale, and some a bias."""
    return [
        given or Value(np.full(shape, constant(neutral, x.dtype).array))
        for given, neutral in ((weight, 1), (bias, 0))
    ]


def stash(x: Value) -> int:
    """The dtype of a normalization's statistics, which by default is f32 even for f64."""
    return TYPES["f64" if x.dtype == "f64" else "f32"]


UNARY = """Abs Neg Sign Sqrt Reciprocal Exp Log Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh
    Acosh Atanh Erf Floor Ceil Round IsNaN IsInf Sigmoid Relu Selu Mish HardSwish"""
BINARY = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "pow": "Pow",
    "maximum": "Max", "minimum": "Min", "equal": "Equal", "less": "Less", "greater": "Greater",
    "less_equal": "LessOrEqual", "greater_equal": "GreaterOrEqual", "logical_and": "And",
    "logical_or": "Or", "logical_xor": "Xor", "bitwise_and": "BitwiseAnd",
    "bitwise_or": "BitwiseOr", "bitwise_xor": "BitwiseXor", "matmul": "MatMul",
}  # fmt: skip
ROWS = {
    **{op.lower(): f"node('{op}', x)" for op in UNARY.split()},
    **{op: f"node('{theirs}', a, b)" for op, theirs in BINARY.items()},
    **{
        op.lower(): f"reduced('Reduce{op}', x, axis, keepdims)"
        for op in ("Mean", "Max", "Min", "LogSumExp")
    },
    **{
        op.lower(): f"widened(reduced('Reduce{op}', x, axis, keepdims), x)"
        for op in ("Sum", "Prod")
    },
    **{op.lower(): f"widened(node('{op}', x, axis), x)" for op in ("CumSum", "CumProd")},
    **{op.lower(): f"position('{op}', x, axis, keepdims)" for op in ("ArgMax", "ArgMin")},
    "square": "node('Mul', x, x)",
    "logical_not": "node('Not', x)",
    "bitwise_not": "node('BitwiseNot', x)",
    "cast": "cast(x, dtype)",
    "silu": "node('Mul', x, node('Sigmoid', x))",
    "relu6": "node('Clip', x, constant(0, x.dtype), constant(6, x.dtype))",
    "hardtanh": "node('Clip', x, constant(min, x.dtype), constant(max, x.dtype))",
    "clamp": "node('Clip', x, constant(min, x.dtype), constant(max, x.dtype))",
    "hardsigmoid": "node('HardSigmoid', x, alpha=1 / 6)",
    "leaky_relu": "node('LeakyRelu', x, alpha=float(negative_slope))",
    "prelu": "node('PRelu', x, reshaped(weight, [-1] + [1] * (x.rank - 2) if x.rank else []))",
    "elu": "node('Elu', x, alpha=float(alpha))",
    "gelu": "node('Gelu', x, approximate=approximate)",
    "softplus": "node('Softplus', x) if (beta, threshold) == (1, 20) "
    "else lacks('beta or a threshold')",
    "softmax": "node('Softmax', x, axis=axis)",
    "log_softmax": "node('LogSoftmax', x, axis=axis)",
    "not_equal": "node('Not', node('Equal', a, b))",
    "remainder": "remainder(a, b)",
    "shift_left": "node('BitShift', a, b, direction='LEFT')",
    "shift_right": "node('BitShift', a, b, direction='RIGHT')",
    "nonzero": "nonzero(x, as_tuple)",
    "where": "node('Where', condition, a, b)",
    "masked_fill": "node('Where', mask, constant(value, x.dtype), x)",
    "masked_select": "node('Compress', reshaped(x, [-1]), reshaped(mask, [-1])) "
    "if x.shape == mask.shape else lacks('broadcasting')",
    "unique": "unique(x, return_inverse, return_counts)",
    "vector_norm": "reduced(f'ReduceL{ord:.0f}', x, axis, keepdims) if ord in (1, 2) "
    "else lacks('this order')",
    "sort": "nodes('TopK', 2, x, [x.shape[axis]], axis=axis, largest=descending)[0]",
    "argsort": "nodes('TopK', 2, x, [x.shape[axis]], axis=axis, largest=descending)[1]",
    "topk": "nodes('TopK', 2, x, [k], axis=axis, largest=largest)",
    "full": "node('ConstantOfShape', shape, value=constant(value, dtype).array.reshape(1))",
    "arange": "node('Range', *[constant(number, dtype) for number in (start, stop, step)])",
    "eye": "node('EyeLike', "
    "node('ConstantOfShape', [rows, rows if columns is None else columns]), "
    "k=k, dtype=TYPES[dtype])",
    "tril": "node('Trilu', x, k, upper=0)",
    "triu": "node('Trilu', x, k, upper=1)",
    "reshape": "reshaped(x, shape)",
    "transpose": "node('Transpose', x, perm=[axis + x.rank * (axis < 0) for axis in axes] "
    "if axes else None)",
    "broadcast_to": "node('Expand', x, shape)",
    "slice": "node('Slice', x, starts, stops, axes, steps) if starts or stops "
    "else node('Identity', x)",
    "concat": "node('Concat', *x, axis=axis)",
    "stack": "node('Concat', *[node('Unsqueeze', one, [axis]) for one in x], axis=axis)",
    "split": "split(x, count, sections, axis)",
    "tile": "tiled(x, reps)",
    "flip": "flipped(x, axis)",
    "pad": "padded(x, pad, mode, value)",
    "index_select": "node('Gather', x, index, axis=axis)",
    "embedding": "node('Gather', table, index)",
    "gather_nd": "node('GatherND', x, index)",
    "take_along_axis": "node('GatherElements', x, index, axis=axis)",
    "put_along_axis": "node('ScatterElements', x, index, updates, axis=axis)",
    "scatter_nd_add": "node('ScatterND', x, index, updates, reduction='add')",
    "one_hot": "node('OneHot', index, classes, [0, 1]) if index.rank else lacks('this rank')",
    "linear": "linear(x, weight, bias)",
    "conv1d": "node('Conv', x, weight, bias, strides=stride, pads=padding * 2, "
    "dilations=dilation, group=groups)",
    "conv2d": "windowed('Conv', [x, weight, bias], stride, padding, dilation, group=groups)",
    "conv2d_transpose": "windowed('ConvTranspose', [x, weight, bias], stride, padding, dilation, "
    "group=groups, output_padding=pair(output_padding))",
    "max_pool2d": "windowed('MaxPool', [x], stride or kernel_size, padding, dilation, "
    "kernel_shape=pair(kernel_size), ceil_mode=ceil_mode)",
    "avg_pool2d": "windowed('AveragePool', [x], stride or kernel_size, padding, None, "
    "kernel_shape=pair(kernel_size), ceil_mode=ceil_mode, count_include_pad=count_include_pad) "
    "if divisor_override is None else lacks('a divisor')",
    "adaptive_avg_pool2d": "node('GlobalAveragePool', x) if pair(output_size) == [1, 1] "
    "else lacks('this size')",
    "interpolate": "resized(x, size, mode, align_corners)",
    "layer_norm": "node('LayerNormalization', x, affine(x, weight, bias, x.shape[axis:])[0], "
    "bias, axis=axis, epsilon=float(eps))",
    "rms_norm": "node('RMSNormalization', x, affine(x, weight, None, x.shape[axis:])[0], "
    "axis=axis, epsilon=float(eps), stash_type=stash(x))",
    "group_norm": "node('GroupNormalization', x, *affine(x, weight, bias, x.shape[1:2]), "
    "num_groups=groups, epsilon=float(eps), stash_type=stash(x))",
    "batch_norm": "nodes('BatchNormalization', 3 if training else 1, x, "
    "*affine(x, weight, bias, x.shape[1:2]), mean, variance, epsilon=float(eps), "
    "training_mode=training)[0]",
    "attention": "node('Attention', query, key, value, mask, is_causal=is_causal, "
    "scale=scale and float(scale)) if query.rank == 4 else lacks('this rank')",
    "cross_entropy": "lacks('smoothing') if label_smoothing "
    "else node('SoftmaxCrossEntropyLoss', input, target, weight, reduction=reduction, "
    "ignore_index=ignore_index) if input.rank > 1 else lacks('this rank')",
}

DOCS = "https://onnx.ai/onnx/operators/onnx__"


def overflows(call: Call) -> bool:
    if call.x.dtype != "i32":
        return False
    sizes = np.abs(call.x.array.astype(float))
    axis = call["axis"]
    axis = tuple(axis) if isinstance(axis, list) else axis
    try:
        total = sizes.sum(axis) if "sum" in call.op else np.maximum(sizes, 1).prod(axis)
    except ValueError:  # an invalid axis, which the framework must refuse
        return False
    return bool((total >= 2**31).any())


def averages_nothing(call: Call) -> bool:
    shape, axes = call.x.shape, call["axis"]
    return any(
        size == 0 and (axes is None or i in axes or i - len(shape) in axes)
        for i, size in enumerate(shape)
    )


def is_narrowed(call: Call) -> bool:
    """The constants of Selu and HardSigmoid are attributes too."""
    numbers = [one for one in call.attributes.values() if isinstance(one, float)]
    is_inexact = any(float(np.float32(number)) != number for number in numbers)
    return call.x.dtype == "f64" and (is_inexact or call.op in ("selu", "hardsigmoid"))


def clips_infinity(call: Call) -> bool:
    ends = [end for name, end in (("min", -np.inf), ("max", np.inf)) if call[name] is None]
    return call.x.is_float and bool(np.isin(call.x.values, ends).any())


DIALECT = [
    Difference("divide", lambda call: not any(x.is_float for x in call.operands),
               "Div of integers truncates", DOCS + "Div.html"),
    Difference("pow", lambda call: len({x.dtype for x in call.operands}) > 1,
               "Pow has the dtype of its base", DOCS + "Pow.html"),
    Difference("sum prod cumsum cumprod", overflows,
               "sums and products keep their dtype, which may overflow", DOCS + "ReduceSum.html"),
    Difference("mean", averages_nothing,
               "the mean of nothing is undefined", DOCS + "ReduceMean.html"),
    Difference("clamp", clips_infinity,
               "an absent limit is the dtype's finite one", DOCS + "Clip.html"),
    Difference("layer_norm rms_norm group_norm batch_norm attention leaky_relu elu selu "
               "hardsigmoid",
               is_narrowed, "a float attribute has 32 bits",
               "https://github.com/onnx/onnx/blob/main/onnx/onnx.in.proto"),
]  # fmt: skip
