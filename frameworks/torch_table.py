"""PyTorch, from 1.11."""

from __future__ import annotations

import re
from typing import Any, Callable

import numpy as np
import torch
import torch.nn.functional as F
from common import (
    Build,
    Call,
    DeviceFault,
    Difference,
    Missing,
    Refusal,
    Unsupported,
    window,  # noqa: F401
)

MODES = ("eager", "compile", "export")
TYPES = {
    "bool": torch.bool, "u8": torch.uint8, "i8": torch.int8, "i16": torch.int16,
    "i32": torch.int32, "i64": torch.int64, "f16": torch.float16, "bf16": torch.bfloat16,
    "f32": torch.float32, "f64": torch.float64,
}  # fmt: skip
DEVICE: int | None = None

# cuDNN would otherwise round the factors of f32 convolutions to TF32.
torch.backends.cudnn.allow_tf32 = False


def device() -> int | None:
    """For the rows that have no operand."""
    return DEVICE


def describe() -> Build:
    cuda = torch.version.cuda or ""
    flags = torch._C._cuda_getArchFlags() if cuda else ""
    return Build(torch.__version__, torch.version.git_version, cuda, flags or "")


def dirty(size: int, gpu: int | None) -> None:
    if gpu is not None:  # the CPU has only malloc, which the worker has set to do this
        torch.full((size,), 0x5A, dtype=torch.uint8, device=gpu)


def tensor_of(array: Any, gpu: int | None) -> Any:
    if array.ndim > 0 and min(array.strides) < 0:
        array = array.copy()  # PyTorch has no such views, but the values are still worth checking
    is_bfloat = array.dtype.char == "H"
    x = (
        torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        if is_bfloat
        else torch.from_numpy(array)
    )
    if gpu is None or array.size == 0:
        return x if gpu is None else x.to(gpu)
    start = array.ctypes.data % 256 // array.itemsize
    span = 1 + sum((size - 1) * stride for size, stride in zip(x.shape, x.stride()))
    memory = torch.empty(start + span, dtype=x.dtype, device=gpu)
    memory[start:] = x.as_strided((span,), (1,))
    return memory.as_strided(x.shape, x.stride(), start)


def array_of(x: Any, gpu: int | None) -> Any:
    if x.is_cuda != (gpu is not None):
        raise Missing(f"the result is on {x.device}")
    x = x if gpu is None else x.cpu()
    return x.view(torch.int16).numpy().view(np.uint16) if x.dtype is torch.bfloat16 else x.numpy()


def optimised(
    program: Callable[..., Any], tensors: list[Any], buffers: list[str], mode: str
) -> list[Any]:
    if not hasattr(torch, mode):
        raise Unsupported(f"the mode {mode}")

    class Model(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *inputs: Any) -> Any:
            return program(*[getattr(self, name) for name in buffers], *inputs)

    model = Model()
    for name, tensor in zip(buffers, tensors):
        model.register_buffer(name, tensor)
    inputs = tuple(tensors[len(buffers) :])
    if mode == "export":
        model = torch.export.export(model, inputs).module()
    else:
        torch._dynamo.reset()
        torch._dynamo.config.capture_dynamic_output_shape_ops = True
        model = torch.compile(model)
    results = model(*inputs)
    for name in buffers:
        if not hasattr(model, name):
            raise Missing(f"the buffer {name} is gone")
    return [*results, *(getattr(model, name) for name in buffers)]


def run(
    program: Callable[..., Any], arrays: list[Any], buffers: list[str], mode: str, gpu: int | None
) -> list[Any]:
    global DEVICE
    DEVICE = gpu
    tensors = [tensor_of(array, gpu) for array in arrays]
    results = (
        program(*tensors) + tensors[: len(buffers)]
        if mode == "eager"
        else optimised(program, tensors, buffers, mode)
    )
    if gpu is not None:
        torch.cuda.synchronize(gpu)
    return [array_of(result, gpu) for result in results]


# Each pattern is a message with which PyTorch declines a call on purpose.
UNCLAIMED = {
    "this dtype": r"not implemented for '\w+'|does not support bool (input|dtypes)",
    "mixed dtypes": r"^expected dtype \S+ for `|^\w+ did not match \w+$|^Found dtype \w+ but",
    "this op": r"^module 'torch[\w.]*' has no attribute",
    "this attribute": r"^(gelu|scaled_dot_product_attention)\(\) got an unexpected keyword",
    "negative steps": r"^step must be greater than zero",
    "probabilities outside [0, 1]": r"^all elements of (input|target) should be between 0 and 1",
}


def refusal(error: Exception) -> Refusal | None:
    text = str(error)
    if "out of memory" in text:
        # A request for terabytes comes from a size that wrapped.
        is_absurd = re.search(r"allocate (more than 1EB|\d{4,}\.\d+ GiB)", text)
        return None if is_absurd else Unsupported("so much memory")
    if "CUDA error" in text:
        if "no kernel image" in text:
            return Missing("the build has no code for this GPU")
        is_passing = "invalid configuration" in text or "invalid argument" in text
        return None if is_passing else DeviceFault(text.splitlines()[0])
    for what, pattern in UNCLAIMED.items():
        if re.search(pattern, text):
            return Unsupported(what)
    return None


def reduced(
    function: Callable[..., Any], x: Any, axis: list[int] | None, keepdims: bool, **options: Any
) -> Any:
    """An empty list of axes means all of them here, so a new axis stands in for none."""
    axis = list(range(x.ndim)) if axis is None else axis
    if not axis:
        return function(x[None], dim=[0], **options)
    return function(x, dim=axis, keepdim=keepdims, **options)


def reduced_as_one(
    function: Callable[..., Any], x: Any, axis: list[int] | None, keepdims: bool
) -> Any:
    """For functions that take a single axis."""
    axes = sorted(range(x.ndim) if axis is None else [one % x.ndim for one in axis])
    if len(axes) == 1:
        return function(x, dim=axes[0], keepdim=keepdims)
    kept = [one for one in range(x.ndim) if one not in axes]
    rows = x.permute(kept + axes).flatten(len(kept)) if axes else x[..., None]
    result = function(rows, dim=-1, keepdim=False)
    return (
        result.reshape([1 if one in axes else size for one, size in enumerate(x.shape)])
        if keepdims
        else result
    )


def count_nonzero(x: Any, dim: int, keepdim: bool) -> Any:
    counts = torch.count_nonzero(x, dim)
    return counts.unsqueeze(dim) if keepdim else counts


def split(x: Any, count: int | None, sections: list[int] | None, axis: int) -> Any:
    if sections is None:
        return torch.tensor_split(x, count, axis)
    rest = x.shape[axis] - sum(sections) - 1
    return torch.split(x, [rest if size < 0 else size for size in sections], axis)


def assigned(x: Any, index: Any, value: Any) -> Any:
    result = x.clone(memory_format=torch.contiguous_format)
    result[index] = value
    return result


def positions(index: Any, size: int) -> Any:
    return torch.where(index < 0, index + size, index).long()


def padded(x: Any, pad: list[int], mode: str, value: float) -> Any:
    """Modes other than constant need exactly one or two axes before the padded ones."""
    if mode == "constant":
        return F.pad(x, pad, mode, value)
    outer = x.shape[: x.ndim - len(pad) // 2]
    result = F.pad(x.reshape(outer.numel(), 1, *x.shape[len(outer) :]), pad, mode)
    return result.reshape(*outer, *result.shape[2:])


def attention(query: Any, key: Any, value: Any, mask: Any, is_causal: bool, scale: Any) -> Any:
    options = {} if scale is None else {"scale": scale}
    if query.shape[:-2] != key.shape[:-2]:
        options["enable_gqa"] = True
    return F.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal, **options)


def divisor(a: Any, b: Any) -> Any:
    """Integer division by zero is undefined, and on the CPU it raises."""
    return b if a.is_floating_point() or b.is_floating_point() else b.masked_fill(b == 0, 1)


def rrelu(x: Any, lower: float, upper: float, training: bool, seed: int) -> Any:
    if training:
        torch.manual_seed(seed)
    return F.rrelu(x, lower, upper, training)


UNARY = """abs neg sign square sqrt rsqrt reciprocal exp expm1 log log2 log10 log1p sin cos tan asin
    acos atan sinh cosh tanh asinh acosh atanh erf erfinv lgamma floor ceil round trunc isnan isinf
    isfinite logical_not bitwise_not sigmoid"""
BINARY = """add subtract multiply divide pow maximum minimum fmax fmin atan2 hypot copysign
    logaddexp not_equal less less_equal greater greater_equal logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor matmul"""
ROWS = {
    **{op: f"torch.{op}(x)" for op in UNARY.split()},
    **{op: f"torch.{op}(a, b)" for op in BINARY.split()},
    **{
        op: f"F.{op}(x)"
        for op in ("relu", "relu6", "selu", "silu", "mish", "hardsigmoid", "hardswish")
    },
    **{op: f"reduced(torch.{op}, x, axis, keepdims)" for op in ("sum", "mean", "logsumexp")},
    **{op: f"reduced(torch.a{op}, x, axis, keepdims)" for op in ("max", "min")},
    **{
        op: f"reduced(torch.{op}, x, axis, keepdims, correction=correction)"
        for op in ("var", "std")
    },
    **{op: f"reduced_as_one(torch.{op}, x, axis, keepdims)" for op in ("prod", "argmax", "argmin")},
    **{op: f"reduced_as_one(torch.{op}, x, axis, keepdims).bool()" for op in ("all", "any")},
    **{
        op: f"torch.{op}(x, axis)"
        for op in ("cumsum", "cumprod", "cummax", "softmax", "log_softmax", "stack")
    },
    **{op: f"torch.{op}(x, k)" for op in ("tril", "triu")},
    **{
        op: f"F.{op}(x, weight, bias, stride, padding, dilation, groups)"
        for op in ("conv1d", "conv2d")
    },
    **{
        op: f"F.{op}(*torch.broadcast_tensors(input, target), reduction=reduction)"
        for op in (
            "l1_loss",
            "mse_loss",
            "binary_cross_entropy",
            "binary_cross_entropy_with_logits",
        )
    },
    "logit": "torch.logit(x, eps)",
    "nan_to_num": "torch.nan_to_num(x, nan, posinf, neginf)",
    "cast": "x.to(TYPES[dtype])",
    "leaky_relu": "F.leaky_relu(x, negative_slope)",
    "prelu": "F.prelu(x, weight)",
    "rrelu": "rrelu(x, lower, upper, training, seed)",
    "elu": "F.elu(x, alpha)",
    "gelu": "F.gelu(x) if approximate == 'none' else F.gelu(x, approximate=approximate)",
    "softplus": "F.softplus(x, beta, threshold)",
    "log_sigmoid": "F.logsigmoid(x)",
    "hardtanh": "F.hardtanh(x, min, max)",
    "floor_divide": "torch.div(a, divisor(a, b), rounding_mode='floor')",
    "remainder": "torch.remainder(a, divisor(a, b))",
    "equal": "torch.eq(a, b)",
    "isclose": "torch.isclose(a, b, rtol=rtol, atol=atol, equal_nan=equal_nan)",
    "shift_left": "torch.bitwise_left_shift(a, b)",
    "shift_right": "torch.bitwise_right_shift(a, b)",
    "clamp": "torch.clamp(x, min, max)",
    "lerp": "torch.lerp(a, b, weight)",
    "nonzero": "torch.nonzero(x, as_tuple=as_tuple)",
    "where": "torch.where(condition, a, b)",
    "masked_select": "torch.masked_select(x, mask)",
    "masked_fill": "x.masked_fill(mask, value)",
    "masked_scatter": "x.masked_scatter(mask, source)",
    "count_nonzero": "reduced_as_one(count_nonzero, x, axis, keepdims)",
    "unique": "torch.unique(x, True, return_inverse, return_counts)",
    "bincount": "torch.bincount(x, minlength=minlength)",
    "searchsorted": "torch.searchsorted(sequence, values, right=right)",
    "vector_norm": "reduced(torch.linalg.vector_norm, x, axis, keepdims, ord=ord)",
    "median": "reduced_as_one(lambda x, **along: torch.median(x, **along)[0], x, axis, keepdims)",
    "sort": "torch.sort(x, axis, descending)[0]",
    "argsort": "torch.sort(x, stable=stable, dim=axis, descending=descending)[1]",
    "topk": "torch.topk(x, k, axis, largest)",
    "full": "torch.full(shape, value, dtype=TYPES[dtype], device=device())",
    "arange": "torch.arange(start, stop, step, dtype=TYPES[dtype], device=device())",
    "linspace": "torch.linspace(start, stop, count, dtype=TYPES[dtype], device=device())",
    "eye": (
        "torch.eye(rows, rows if columns is None else columns, dtype=TYPES[dtype], device=device())"
    ),
    "reshape": "x.reshape(shape)",
    "transpose": "x.permute(list(range(x.ndim))[::-1] if axes is None else axes)",
    "broadcast_to": "torch.broadcast_to(x, shape)",
    "slice": "x[window(x, starts, stops, axes, steps)]",
    "slice_assign": "assigned(x, window(x, starts, stops, axes, steps), value)",
    "concat": "torch.cat(x, axis)",
    "split": "split(x, count, sections, axis)",
    "tile": "torch.tile(x, reps)",
    "repeat_interleave": "torch.repeat_interleave(x, repeats, axis)",
    "flip": "torch.flip(x, list(range(x.ndim)) if axis is None else axis)",
    "roll": "torch.roll(x, shift) if axis is None else torch.roll(x, shift, axis)",
    "pad": "padded(x, pad, mode, value)",
    "diagonal": "torch.diagonal(x, offset, axis1, axis2)",
    "index_select": "torch.index_select(x, axis, positions(index, x.shape[axis]))",
    "gather_nd": "x[index.long().unbind(-1)]",
    "take_along_axis": "torch.gather(x, axis, positions(index, x.shape[axis]))",
    "put_along_axis": "torch.scatter(x, axis, positions(index, x.shape[axis]), updates)",
    "index_add": "torch.index_add(x, axis, positions(index, x.shape[axis]), updates)",
    "scatter_nd_add": "x.contiguous().index_put(index.long().unbind(-1), updates, accumulate=True)",
    "one_hot": "F.one_hot(index.long(), classes)",
    "embedding": "F.embedding(index, table)",
    "linear": "F.linear(x, weight, bias)",
    "conv2d_transpose": (
        "F.conv_transpose2d(x, weight, bias, stride, padding, output_padding, groups, dilation)"
    ),
    "max_pool2d": "F.max_pool2d(x, kernel_size, stride, padding, dilation, ceil_mode)",
    "avg_pool2d": (
        "F.avg_pool2d(x, kernel_size, stride or kernel_size, padding, ceil_mode, "
        "count_include_pad, divisor_override)"
    ),
    "adaptive_avg_pool2d": "F.adaptive_avg_pool2d(x, (output_size * 2)[:2])",
    "interpolate": (
        "F.interpolate(x, (size * 2)[:2], mode=mode, "
        "align_corners=None if mode == 'nearest' else align_corners)"
    ),
    "layer_norm": "F.layer_norm(x, x.shape[axis:], weight, bias, eps)",
    "rms_norm": "F.rms_norm(x, x.shape[axis:], weight, eps)",
    "group_norm": "F.group_norm(x, groups, weight, bias, eps)",
    "batch_norm": (
        "F.batch_norm(x, *((None, None) if training else (mean, variance)), weight, bias, "
        "training, eps=eps)"
    ),
    "attention": "attention(query, key, value, mask, is_causal, scale)",
    "smooth_l1_loss": (
        "F.smooth_l1_loss(*torch.broadcast_tensors(input, target), reduction=reduction, beta=beta)"
    ),
    "cross_entropy": (
        "F.cross_entropy(input, target.long(), weight, ignore_index=ignore_index, "
        "reduction=reduction, label_smoothing=label_smoothing)"
    ),
}

DOCS = "https://pytorch.org/docs/stable/"


def ignores_scalar(call: Call) -> bool:
    """Whether a tensor without axes would widen one of its own kind that has some."""
    first, second = call.operands[-2:]
    scalar, other = (second, first) if first.shape else (first, second)
    if scalar.shape or not other.shape or other.dtype == "bool":
        return False
    wider = torch.promote_types(TYPES[scalar.dtype], TYPES[other.dtype])
    return scalar.is_float == other.is_float and wider != TYPES[other.dtype]


def nearly_overflows(call: Call) -> bool:
    """Whether exp(x) is at its limit, while half of it still fits."""
    low, high = (709, 710.5) if call.x.dtype == "f64" else (88.5, 89.5)
    size = np.abs(call.x.values.astype(np.float64))
    return call.x.dtype != "f16" and bool(np.any((low < size) & (size < high)))


def rounds_steps(call: Call) -> bool:
    exact = {"f16": 2048, "bf16": 256}.get(call["dtype"])
    numbers = [call["start"], call["stop"], call["step"]]
    return exact is not None and any(number % 1 or abs(number) > exact for number in numbers)


DIALECT = [
    Difference(
        BINARY + " floor_divide remainder equal shift_left shift_right where",
        ignores_scalar,
        "a tensor without axes ranks lower in promotion",
        DOCS + "tensor_attributes.html#type-promotion-doc",
    ),
    Difference(
        "sinh cosh",
        lambda call: not call.is_on_gpu and nearly_overflows(call),
        "very large results may round to infinity",
        DOCS + "generated/torch.sinh.html",
    ),
    Difference(
        "binary_cross_entropy",
        lambda call: (
            call.is_on_gpu
            and any(not np.all((x.values >= 0) & (x.values <= 1)) for x in call.operands)
        ),
        "probabilities must lie in [0, 1], which the kernel asserts",
        DOCS + "generated/torch.nn.BCELoss.html",
    ),
    Difference(
        "arange",
        rounds_steps,
        "a sequence that 16 bits cannot hold may round unexpectedly",
        DOCS + "generated/torch.arange.html",
    ),
    Difference(
        "eye",
        lambda call: call["k"] != 0,
        "eye has no other diagonals",
        DOCS + "generated/torch.eye.html",
    ),
]
