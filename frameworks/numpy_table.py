"""NumPy, 1.x and 2.x."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
from common import (
    DTYPES,
    Build,
    Call,
    Difference,
    Refusal,
    Unsupported,
    window,  # noqa: F401
)

MODES = ("eager",)


def describe() -> Build:
    return Build(np.__version__, getattr(np.version, "git_revision", ""))


def dirty(size: int, gpu: int | None) -> None:
    np.full(size, 0x5A, np.uint8)


def run(
    program: Callable[..., Any], arrays: list[Any], buffers: list[str], mode: str, gpu: int | None
) -> list[Any]:
    if gpu is not None:
        raise Unsupported("a GPU")
    if any(array.dtype == np.uint16 for array in arrays):
        raise Unsupported("bf16")
    with np.errstate(all="ignore"):
        return [np.asarray(result) for result in program(*arrays)] + arrays[: len(buffers)]


def refusal(error: Exception) -> Refusal | None:
    if str(error).endswith("unexpected keyword argument 'equal_nan'"):
        return Unsupported("distinct NaNs before 1.24")
    if str(error).endswith("unexpected keyword argument 'descending'"):
        return Unsupported("descending order before 2.5")
    return Unsupported("so much memory") if isinstance(error, MemoryError) else None


def type_of(dtype: str) -> Any:
    if dtype == "bf16":
        raise Unsupported("bf16")
    return DTYPES[dtype]


def axes_of(axis: list[int] | None) -> tuple[int, ...] | None:
    return None if axis is None else tuple(axis)


def signed(total: Any) -> Any:
    """Sums and products of unsigned integers are documented to be unsigned."""
    return total.astype(np.int64) if total.dtype == np.uint64 else total


def reduced_as_one(
    function: Callable[..., Any], x: Any, axis: list[int] | None, keepdims: bool
) -> Any:
    """For functions that take a single axis."""
    axes = sorted(range(x.ndim) if axis is None else [one % x.ndim for one in axis])
    kept = [one for one in range(x.ndim) if one not in axes]
    if axis is None or len(axes) == 1:
        result = function(x, axis and axis[0])
    else:
        length = int(np.prod([x.shape[one] for one in axes]))
        result = function(x.transpose(kept + axes).reshape(*np.take(x.shape, kept), length), -1)
    return np.expand_dims(result, axes) if keepdims else result


def vector_norm(x: Any, **options: Any) -> Any:
    if not hasattr(np.linalg, "vector_norm"):
        raise Unsupported("this op")
    return np.linalg.vector_norm(x, **options)


def ordered(function: Callable[..., Any], x: Any, axis: int, descending: bool, stable: bool) -> Any:
    if descending:
        return function(x, axis, descending=True, stable=stable)
    return function(x, axis, "stable" if stable else None)


def exponent(a: Any, b: Any) -> Any:
    """Negative powers of integers are undefined, and they raise."""
    return np.maximum(b, b.dtype.type(0)) if np.result_type(a, b).kind == "i" else b


def unique(x: Any, return_inverse: bool, return_counts: bool) -> Any:
    options = {"equal_nan": False} if x.dtype.kind == "f" else {}
    result = np.unique(x, False, return_inverse, return_counts, **options)
    # Before 2.0, the inverse is flat.
    return (result[0], result[1].reshape(x.shape), *result[2:]) if return_inverse else result


def changed(function: Callable[..., Any], x: Any, *arguments: Any, **options: Any) -> Any:
    """For functions that work in place."""
    result = np.array(x, order="C")
    function(result, *arguments, **options)
    return result


def cuts(size: int, sections: list[int]) -> Any:
    return np.cumsum([size - sum(sections) - 1 if n < 0 else n for n in sections])[:-1]


def padded(x: Any, pad: list[int], mode: str, value: float) -> Any:
    widths = [(0, 0)] * (x.ndim - len(pad) // 2) + list(zip(pad[::2], pad[1::2]))[::-1]
    if mode == "constant":
        return np.pad(x, widths, constant_values=value)
    return np.pad(x, widths, {"replicate": "edge", "circular": "wrap"}.get(mode, mode))


ELEMENTARY = "sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"
UNARY = f"""{ELEMENTARY} abs sign square reciprocal floor ceil round trunc isnan isinf isfinite
    logical_not"""
INVERSES = "asin acos atan asinh acosh atanh"
PROMOTING = """add subtract multiply divide floor_divide remainder maximum minimum fmax fmin hypot
    copysign logaddexp equal not_equal less less_equal greater greater_equal bitwise_and bitwise_or
    bitwise_xor"""
BINARY = PROMOTING + " logical_and logical_or logical_xor matmul"
ALONG = "axis=axes_of(axis), keepdims=keepdims"
ROWS = {
    **{op: f"np.{op}(x)" for op in UNARY.split()},
    **{op: f"np.arc{op[1:]}(x)" for op in INVERSES.split()},
    **{op: f"np.{op}(a, b)" for op in BINARY.split()},
    **{
        op: f"np.{op}(x, {ALONG})"
        for op in ("mean", "max", "min", "all", "any", "count_nonzero", "median")
    },
    **{op: f"signed(np.{op}(x, {ALONG}))" for op in ("sum", "prod")},
    **{op: f"signed(np.{op}(x, axis))" for op in ("cumsum", "cumprod")},
    **{op: f"np.{op}(x, {ALONG}, ddof=correction)" for op in ("var", "std")},
    **{op: f"reduced_as_one(np.{op}, x, axis, keepdims)" for op in ("argmax", "argmin")},
    **{op: f"np.{op}(x, k)" for op in ("tril", "triu")},
    "bitwise_not": "np.invert(x)",
    "neg": "np.negative(x)",
    "nan_to_num": "np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)",
    "cast": "x.astype(type_of(dtype))",
    "pow": "np.power(a, exponent(a, b))",
    "atan2": "np.arctan2(a, b)",
    "isclose": "np.isclose(a, b, rtol, atol, equal_nan)",
    "shift_left": "np.left_shift(a, b)",
    "shift_right": "np.right_shift(a, b)",
    "clamp": "np.clip(x, min, max)",
    "nonzero": "np.nonzero(x) if as_tuple else np.argwhere(x)",
    "where": "np.where(condition, a, b)",
    "masked_select": "np.extract(*np.broadcast_arrays(mask, x))",
    "masked_fill": "changed(np.copyto, np.broadcast_arrays(x, mask)[0], value, 'unsafe', mask)",
    "masked_scatter": "changed(np.place, *np.broadcast_arrays(x, mask), source)",
    "unique": "unique(x, return_inverse, return_counts)",
    "bincount": "np.bincount(x, minlength=minlength)",
    "searchsorted": "np.searchsorted(sequence, values, 'right' if right else 'left')",
    "vector_norm": f"vector_norm(x, {ALONG}, ord=ord)",
    "sort": "ordered(np.sort, x, axis, descending, False)",
    "argsort": "ordered(np.argsort, x, axis, descending, stable)",
    "full": "np.full(shape, value, type_of(dtype))",
    "arange": "np.arange(start, stop, step, dtype=type_of(dtype))",
    "linspace": "np.linspace(start, stop, count, dtype=type_of(dtype))",
    "eye": "np.eye(rows, columns, k, type_of(dtype))",
    "reshape": "np.reshape(x, shape)",
    "transpose": "np.transpose(x, axes)",
    "broadcast_to": "np.broadcast_to(x, shape)",
    "slice": "x[window(x, starts, stops, axes, steps)]",
    "slice_assign": (
        "changed(np.ndarray.__setitem__, x, window(x, starts, stops, axes, steps), value)"
    ),
    "concat": "np.concatenate(x, axis)",
    "stack": "np.stack(x, axis)",
    "split": "np.split(x, count if sections is None else cuts(x.shape[axis], sections), axis)",
    "tile": "np.tile(x, reps)",
    "repeat_interleave": "np.repeat(x, repeats, axis)",
    "flip": "np.flip(x, axes_of(axis))",
    "roll": "np.roll(x, shift, axes_of(axis))",
    "pad": "padded(x, pad, mode, value)",
    "diagonal": "np.diagonal(x, offset, axis1, axis2)",
    "index_select": "np.take(x, index, axis)",
    "embedding": "np.take(table, index, 0)",
    "gather_nd": "x[tuple(np.moveaxis(index, -1, 0))]",
    "take_along_axis": "np.take_along_axis(x, index, axis)",
    "put_along_axis": "changed(np.put_along_axis, x, index, updates, axis)",
    "index_add": "changed(np.add.at, x, (slice(None),) * (axis % x.ndim) + (index,), updates)",
    "scatter_nd_add": "changed(np.add.at, x, tuple(np.moveaxis(index, -1, 0)), updates)",
}

DOCS = "https://numpy.org/doc/stable/"
RELEASE = tuple(map(int, np.__version__.split(".")[:2]))


def widens_float(call: Call) -> bool:
    integer, real = sorted(call.operands[-2:], key=lambda x: x.is_float)
    if integer.is_float or not real.is_float:
        return False
    return bool(np.promote_types(integer.array.dtype, real.array.dtype) != real.array.dtype)


def promotes_by_value(call: Call) -> bool:
    a, b = (x.array for x in call.operands[-2:])
    return bool(np.result_type(a, b) != np.promote_types(a.dtype, b.dtype))


def has_only_integers(call: Call) -> bool:
    return not any(x.is_float for x in call.operands)


def picks_other_float(call: Call) -> bool:
    """Only 16-bit integers get f32."""
    return has_only_integers(call) and max(x.array.itemsize for x in call.operands) != 2


def averages(call: Call) -> bool:
    axes = range(len(call.x.shape)) if call["axis"] is None else call["axis"]
    # A slice, because an invalid call's axis may be out of range.
    return not call.x.is_float or any(n % 2 == 0 for i in axes for n in call.x.shape[i:][:1])


DIALECT = [
    Difference(
        PROMOTING + " pow atan2 isclose where",
        widens_float,
        "an integer operand widens a float that cannot hold it",
        DOCS + "reference/arrays.promotion.html",
    ),
    Difference(
        PROMOTING + " pow atan2 isclose where shift_left shift_right" if RELEASE < (2, 0) else "",
        promotes_by_value,
        "before 2.0, an array without axes promotes by its value",
        "https://numpy.org/doc/1.24/reference/generated/numpy.result_type.html",
    ),
    Difference(
        "clamp" if RELEASE < (2, 0) else "",
        lambda call: call.x.shape == (),
        "before 2.0, an array without axes promotes with a Python number's dtype",
        "https://numpy.org/doc/1.24/reference/generated/numpy.result_type.html",
    ),
    Difference(
        "floor ceil trunc" if RELEASE < (2, 1) else "",
        has_only_integers,
        "before 2.1, integers are rounded as floats",
        DOCS + "release/2.1.0-notes.html",
    ),
    Difference(
        f"{ELEMENTARY} {INVERSES} atan2 hypot copysign",
        picks_other_float,
        "integers get the first float that they cast to safely",
        DOCS + "user/basics.ufuncs.html#type-casting-rules",
    ),
    Difference(
        "divide",
        has_only_integers,
        "the quotient of integers is f64",
        DOCS + "reference/arrays.promotion.html",
    ),
    Difference(
        "reciprocal",
        has_only_integers,
        "the reciprocal of an integer is an integer",
        DOCS + "reference/generated/numpy.reciprocal.html",
    ),
    Difference(
        "median",
        averages,
        "the median is the mean of the middle two, and f64 for integers",
        DOCS + "reference/generated/numpy.median.html",
    ),
    Difference(
        "sort argsort",
        lambda call: call["descending"] and np.isnan(call.x.array).any(),
        "NaN comes last in descending order too",
        DOCS + "reference/generated/numpy.argsort.html",
    ),
    Difference(
        "var std",
        lambda call: call.x.dtype == "f16",
        "the variance is computed in the input's own precision",
        DOCS + "reference/generated/numpy.var.html",
    ),
    Difference(
        "arange",
        lambda call: call["dtype"] == "f16" and (call["start"] % 1 or call["step"] % 1),
        "the step is the difference of the first two elements, once they are rounded",
        DOCS + "reference/generated/numpy.arange.html",
    ),
]
