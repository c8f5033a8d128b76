"""PaddlePaddle, from 2.4."""

from __future__ import annotations

import itertools
import os
import re
import tempfile
from typing import Any, Callable

os.environ.setdefault("GLOG_minloglevel", "2")  # Each promotion would log a warning.
os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")  # Factors would be rounded to TF32.

import numpy as np
import paddle
import paddle.inference
import paddle.nn.functional as F
from common import (
    NUMPY_NAMES,
    Build,
    Call,
    DeviceFault,
    Difference,
    Missing,
    Refusal,
    Unsupported,
    outputs,
    window,  # noqa: F401
)

MODES = ("eager", "static", "inference")
TYPES = {**NUMPY_NAMES, "bf16": "bfloat16"}

paddle.disable_signal_handler()  # It would print a long report for each crash.


def describe() -> Build:
    if not paddle.is_compiled_with_cuda():
        return Build(paddle.__version__, paddle.version.commit)
    numbers: list[int] = getattr(paddle.version, "cuda_archs", list)()
    architectures = " ".join(f"sm_{number}" for number in numbers)
    return Build(paddle.__version__, paddle.version.commit, paddle.version.cuda(), architectures)


def place_of(gpu: int | None) -> Any:
    return paddle.CPUPlace() if gpu is None else paddle.CUDAPlace(gpu)


def dirty(size: int, gpu: int | None) -> None:
    paddle.to_tensor(np.full(size, 0x5A, np.uint8), place=place_of(gpu))


def tensor_of(array: Any) -> Any:
    start = array.ctypes.data % 256
    is_plain = array.size == 0 or (array.flags.c_contiguous and start == 0)
    if is_plain or not hasattr(paddle, "as_strided"):  # There are no views before 2.6.
        return paddle.to_tensor(array.copy())
    reach = [(size - 1) * stride for size, stride in zip(array.shape, array.strides)]
    before = -sum(step for step in reach if step < 0)
    offset = before + (start - before) % 256
    memory = np.zeros((offset + sum(map(abs, reach)) - before) // array.itemsize + 1, array.dtype)
    np.ndarray(array.shape, array.dtype, memory.data, offset, array.strides)[...] = array
    strides = [stride // array.itemsize for stride in array.strides]
    return paddle.as_strided(paddle.to_tensor(memory), array.shape, strides, offset)  # in bytes


def array_of(x: Any, place: Any, gpu: int | None) -> Any:
    result = np.array(x)
    if result.size and place.is_gpu_place() != (gpu is not None):
        raise Missing(f"the result is on {place}")
    return result


def predicted(path: str, feed: dict[str, Any], buffers: list[str], gpu: int | None) -> list[Any]:
    model = path + (".json" if os.path.exists(path + ".json") else ".pdmodel")
    config = paddle.inference.Config(model, path + ".pdiparams")
    config.disable_glog_info()
    if gpu is not None:
        config.enable_use_gpu(64, gpu)
    predictor = paddle.inference.create_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(feed[name])
    predictor.run()
    results = [predictor.get_output_handle(n).copy_to_cpu() for n in predictor.get_output_names()]
    for name in buffers:
        try:
            results.append(predictor.get_output_handle(name).copy_to_cpu())
        except RuntimeError as error:
            raise Missing(f"the buffer {name} is gone") from error
    return results


def run_graph(
    program: Callable[..., Any], arrays: list[Any], buffers: list[str], mode: str, gpu: int | None
) -> list[Any]:
    if not all(array.flags.c_contiguous for array in arrays):
        raise Unsupported("this layout")  # A graph is fed copies.
    static, main = paddle.static, paddle.static.Program()
    feed = {f"input_{i}": array.copy() for i, array in enumerate(arrays[len(buffers) :])}
    executor, scope = static.Executor(place_of(gpu)), static.Scope()
    with static.program_guard(main, static.Program()), static.scope_guard(scope):
        held = []
        # Older predictors cannot load a model without parameters.
        for name, array in list(zip(buffers, arrays)) or [("spare", np.zeros(1, np.float32))]:
            attribute = paddle.ParamAttr(name, paddle.nn.initializer.Constant(), trainable=False)
            held.append(static.create_parameter(array.shape, array.dtype.name, attr=attribute))
            scope.var(name).get_tensor().set(array.copy(), place_of(gpu))
        inputs = [static.data(name, array.shape, array.dtype.name) for name, array in feed.items()]
        results = program(*held[: len(buffers)], *inputs)
        if mode == "static":
            results = executor.run(main, feed, results)
            return [*results, *(np.array(scope.find_var(name).get_tensor()) for name in buffers)]
        with tempfile.TemporaryDirectory() as folder:
            path = folder + "/model"
            # Pruning is documented to drop what the results do not need, such as unread buffers.
            static.save_inference_model(
                path, inputs, results, executor, program=main, skip_prune_program=True
            )
            return predicted(path, feed, buffers, gpu)


def run(
    program: Callable[..., Any], arrays: list[Any], buffers: list[str], mode: str, gpu: int | None
) -> list[Any]:
    paddle.set_device("cpu" if gpu is None else f"gpu:{gpu}")
    if gpu is not None:
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
    if mode != "eager":
        paddle.enable_static()
        try:
            return run_graph(program, arrays, buffers, mode, gpu)
        finally:
            paddle.disable_static(place_of(gpu))
    tensors = [tensor_of(array) for array in arrays]
    results = program(*tensors) + tensors[: len(buffers)]
    if gpu is not None:
        paddle.device.cuda.synchronize(gpu)
    return [array_of(x.numpy(), x.place, gpu) for x in results]


NO_SUCH_DTYPE = "does not have kernel for|data type of .* must be|Type promotion|all be integers"
RANK_LIMIT = (
    r"(rank|dimension|number of elements|size of the shape).{0,70}"
    r"(less|less or equal|greater|smaller) than (or equal to )?[4-8]\b"
    r"|no more than 6 dimensions"
)


def refusal(error: Exception) -> Refusal | None:
    text = " ".join(str(error).split())
    if "no kernel image" in text:
        return Missing("the build has no code for this GPU")
    if re.search(r"CUDA error\((?![129]\))", text):  # A bad argument, size or launch does not last.
        return DeviceFault(text[text.index("CUDA error") :][:200])
    if isinstance(error, MemoryError) or "CUDA error(2)" in text:
        return Unsupported("so much memory")
    if isinstance(error, AttributeError) and "module 'paddle" in text:
        return Unsupported("this op")
    if "unexpected keyword argument" in text:
        return Unsupported("this attribute")
    if re.search("kernel `\\w+` is not registered|no kernels which are registered", text):
        if "with key" in text and "wrong Backend" not in text:
            return Unsupported("this dtype")
        return Missing("the op has no kernel on this device")
    if re.search(NO_SUCH_DTYPE, text):
        return Unsupported("this dtype")
    return Unsupported("so many axes") if re.search(RANK_LIMIT, text) else None


def given(**options: Any) -> dict[str, Any]:
    """Those that are set, since older releases lack some keywords."""
    return {name: value for name, value in options.items() if value is not None}


def is_float(x: Any) -> bool:
    return bool(paddle.is_floating_point(x))


def total_type(x: Any) -> str | None:
    """Integer sums and products would otherwise wrap in the input's dtype."""
    return None if is_float(x) else "int64"


def divisor(b: Any) -> Any:
    """Paddle raises for an integer 0, where the result is undefined."""
    if is_float(b) or (paddle.in_dynamic_mode() and b.numpy().all()):
        return b
    wide = b.astype("int64")
    return (wide + (wide == 0).astype("int64")).astype(b.dtype)


def unique(x: Any, return_inverse: bool, return_counts: bool) -> Any:
    results = outputs(paddle.unique(x, False, return_inverse, return_counts))
    if return_inverse:
        results[1] = results[1].reshape(x.shape)
    return results


def reduced(function: Callable[..., Any], x: Any, axis: Any, keepdims: bool, **options: Any) -> Any:
    """An empty list of axes means all of them here, so a new axis stands in for none."""
    if axis == []:
        return function(x.unsqueeze(0), axis=0, **options)
    return function(x, axis=axis, keepdim=keepdims, **options)


def reduced_as_one(function: Callable[..., Any], x: Any, axis: Any, keepdims: bool) -> Any:
    """For functions that take a single axis, or none for all."""
    if axis is None or len(axis) < 2:
        return reduced(function, x, axis[0] if axis else axis, keepdims)
    axes = sorted(one + x.ndim if one < 0 else one for one in axis)
    kept = [one for one in range(x.ndim) if one not in axes]
    result = function(x.transpose(kept + axes).flatten(len(kept)), axis=-1)
    return result.unsqueeze(axes) if keepdims else result


def spread(function: Callable[..., Any], x: Any, axis: Any, keepdims: bool, correction: Any) -> Any:
    options = {"unbiased": bool(correction)} if correction in (0, 1) else {"correction": correction}
    return reduced(function, x, axis, keepdims, **options)


def median(x: Any, axis: int | None, keepdim: bool = False) -> Any:
    return outputs(paddle.median(x, axis, keepdim, mode="min"))[0]


def assigned(x: Any, index: Any, value: Any) -> Any:
    if not paddle.in_dynamic_mode():
        return paddle.static.setitem(x, index, value)
    result = x.clone()
    result[index] = value
    return result


def padded(x: Any, pad: list[int], mode: str, value: float) -> Any:
    """Constants pad every axis from the first. Other modes need two axes before the padded ones."""
    if mode == "constant":
        widths = [width for i in range(len(pad), 0, -2) for width in pad[i - 2 : i]]
        return F.pad(x, [0] * (2 * x.ndim - len(pad)) + widths, mode, value)
    count, shape = len(pad) // 2, list(x.shape)
    images = x.reshape([int(np.prod(shape[:-count])), 1, *shape[-count:]])
    result = F.pad(images, pad, mode, data_format=("NCL", "NCHW", "NCDHW")[count - 1])
    return result.reshape([*shape[:-count], *result.shape[2:]])


def attention(query: Any, key: Any, value: Any, mask: Any, is_causal: bool, scale: Any) -> Any:
    """The axes are batch, position, head and feature here."""

    def heads_last(x: Any) -> Any:
        shape: list[int] = [1, 1, *x.shape]
        return x.reshape([int(np.prod(shape[:-3])), *shape[-3:]]).transpose([0, 2, 1, 3])

    result = F.scaled_dot_product_attention(
        *map(heads_last, (query, key, value)), mask, is_causal=is_causal, **given(scale=scale)
    )
    return result.transpose([0, 2, 1, 3]).reshape([*query.shape[:-1], value.shape[-1]])


def broadcast(*tensors: Any) -> list[Any]:
    """For ops that take only equal shapes."""
    shape = list(np.broadcast_shapes(*(tuple(x.shape) for x in tensors)))
    return [x if list(x.shape) == shape else x.broadcast_to(shape) for x in tensors]


def probabilities(x: Any) -> Any:
    """Paddle raises for numbers outside [0, 1], where the result is undefined."""
    if paddle.in_dynamic_mode() and not ((x < 0) | (x > 1)).numpy().any():
        return x
    return paddle.where((x < 0) | (x > 1), paddle.zeros_like(x), x)


def cross_entropy(x: Any, target: Any, smoothing: float, reduction: str, **options: Any) -> Any:
    """The classes come last here, and smoothed losses keep their axis."""
    x = x.moveaxis(1, -1) if x.ndim > 2 else x
    options.update(given(label_smoothing=smoothing or None))
    result = F.cross_entropy(x, target, reduction=reduction, **options)
    return result.reshape(target.shape) if smoothing and reduction == "none" else result


def flat(weight: Any) -> Any:
    """Paddle takes a vector, however many axes it normalizes."""
    return weight.flatten() if weight is not None and weight.ndim > 1 else weight


def pair(values: Any) -> Any:
    return values * 2 if values and len(values) == 1 else values


def call_of(api: str, parameters: list[str], passed: dict[str, str]) -> str:
    """By position as far as possible, since some keywords differ between releases."""
    leading = list(itertools.takewhile(passed.__contains__, parameters))
    later = [f"{one}={passed[one]}" for one in parameters[len(leading) :] if one in passed]
    function = api if api.startswith("F.") else "paddle." + api
    return f"{function}({', '.join([passed[one] for one in leading] + later)})"


def shared_rows() -> dict[str, str]:
    """The `==` rows of the table that the importer of PaddleAPITest's lines reads, turned round."""
    with open(os.path.join(os.path.dirname(__file__), "paddle_apis.txt")) as file:
        table = re.sub(r"(?m)^#.*\n|\n   (?= )", "", file.read())
    rows: dict[str, str] = {}
    for apis, signature, mappings in re.findall(r"(?m)^(\w.*?) \((.*)\)\n((?:  =.*\n)+)", table):
        parameters = [one.split("=")[0] for one in signature.split(", ")]
        for op, arguments in re.findall(r"(?m)^  == ([\w$]+)\((.*?)\)", mappings):
            passed = {one.split("=")[-1]: one.split("=")[0] for one in arguments.split(", ")}
            for api in apis.split():
                own_name = api.split(".")[-1].strip("_")
                rows.setdefault(op.replace("$", own_name), call_of(api, parameters, passed))
    return rows


ROWS = {
    **shared_rows(),
    **{
        op: f"reduced(paddle.{op}, x, axis, keepdims)"
        for op in ("mean", "max", "min", "all", "any", "logsumexp", "count_nonzero")
    },
    **{op: f"spread(paddle.{op}, x, axis, keepdims, correction)" for op in ("var", "std")},
    **{op: f"reduced_as_one(paddle.{op}, x, axis, keepdims)" for op in ("argmax", "argmin")},
    **{
        op: f"reduced(paddle.{op}, x, axis, keepdims, dtype=total_type(x))"
        for op in ("sum", "prod")
    },
    **{op: f"paddle.{op}(x, axis, dtype=total_type(x))" for op in ("cumsum", "cumprod")},
    **{op: f"paddle.{op}(a, divisor(b))" for op in ("floor_divide", "remainder")},
    "atan2": "paddle.atan2(a, b) if is_float(a) or is_float(b) else paddle.atan2(a, "
    "b).astype('float32')",
    "cast": "paddle.cast(x, TYPES[dtype])",
    "hardsigmoid": "F.hardsigmoid(x, 1 / 6)",
    "rrelu": "F.rrelu(x, float(lower), float(upper), training)",
    "gelu": "F.gelu(x, approximate == 'tanh')",
    "isclose": "paddle.isclose(*broadcast(a, b), float(rtol), float(atol), equal_nan)",
    "masked_fill": "paddle.masked_fill(x, mask, value)",
    "unique": "unique(x, return_inverse, return_counts)",
    "vector_norm": "reduced(paddle.linalg.vector_norm, x, axis, keepdims, p=ord)",
    "median": "reduced_as_one(median, x, axis, keepdims)",
    "argsort": "paddle.argsort(x, axis, descending, **given(stable=stable or None))",
    "full": "paddle.full(shape, value, TYPES[dtype])",
    "arange": "paddle.arange(start, stop, step, TYPES[dtype])",
    "linspace": "paddle.linspace(start, stop, count, TYPES[dtype])",
    "eye": "paddle.eye(rows, columns, TYPES[dtype])",
    "reshape": "paddle.reshape(x, shape)",
    "transpose": "paddle.transpose(x, list(range(x.ndim))[::-1] if axes is None else axes)",
    "broadcast_to": "paddle.broadcast_to(x, shape)",
    "slice": "x[window(x, starts, stops, axes, steps)]",
    "slice_assign": "assigned(x, window(x, starts, stops, axes, steps), value)",
    "split": "paddle.split(x, count if sections is None else sections, axis)",
    "tile": "paddle.tile(x, reps)",
    "flip": "paddle.flip(x, list(range(x.ndim)) if axis is None else axis)",
    "pad": "padded(x, pad, mode, value)",
    "take_along_axis": "paddle.take_along_axis(x, index, axis)",
    "put_along_axis": "paddle.put_along_axis(x, index, updates, axis)",
    "one_hot": "F.one_hot(index, classes).astype('int64')",
    "linear": "F.linear(x, weight.t(), bias)",
    "conv1d": "F.conv1d(x, weight, bias, stride, padding, dilation, groups)",
    "conv2d": "F.conv2d(x, weight, bias, pair(stride), pair(padding), pair(dilation), groups)",
    "conv2d_transpose": "F.conv2d_transpose(x, weight, bias, pair(stride), pair(padding), "
    "pair(output_padding), dilation=pair(dilation), groups=groups)",
    "max_pool2d": "F.max_pool2d(x, pair(kernel_size), pair(stride), pair(padding), "
    "ceil_mode=ceil_mode, **given(dilation=None if set(dilation) == {1} else pair(dilation)))",
    "avg_pool2d": "F.avg_pool2d(x, pair(kernel_size), pair(stride), pair(padding), ceil_mode, not "
    "count_include_pad and divisor_override is None, divisor_override)",
    "adaptive_avg_pool2d": "F.adaptive_avg_pool2d(x, pair(output_size))",
    "interpolate": "F.interpolate(x, pair(size), mode=mode, align_corners=align_corners)",
    "layer_norm": "F.layer_norm(x, list(x.shape)[axis:], flat(weight), flat(bias), eps)",
    "rms_norm": "outputs(F.rms_norm(x, list(x.shape)[axis:], weight, eps))[0]",
    "batch_norm": "F.batch_norm(x, mean, variance, weight, bias, training, epsilon=eps)",
    "attention": "attention(query, key, value, mask, is_causal, scale)",
    "binary_cross_entropy": "F.binary_cross_entropy(*broadcast(probabilities(input), target), "
    "reduction=reduction)",
    "binary_cross_entropy_with_logits": "F.binary_cross_entropy_with_logits(*broadcast(input, "
    "target), reduction=reduction)",
    "smooth_l1_loss": "F.smooth_l1_loss(*broadcast(input, target), reduction, beta, "
    "**given(is_huber=None if beta == 1 else False))",
    "cross_entropy": "cross_entropy(input, target, label_smoothing, reduction, weight=weight, "
    "ignore_index=ignore_index)",
}

DOCS = "https://www.paddlepaddle.org.cn/documentation/docs/en/api/paddle/"


def ends_in_padding(call: Call) -> bool:
    """Whether rounding up adds a window that starts past the input, which Lockstep drops."""
    kernel = pair(call["kernel_size"])
    sizes = zip(call.x.shape[-2:], kernel, pair(call["stride"]) or kernel, pair(call["padding"]))
    return call["ceil_mode"] and any(
        step > 0 and -((width - size - 2 * pad) // step) * step >= size + pad
        for size, width, step, pad in sizes
    )


def ignores_negative(call: Call) -> bool:
    """Negative labels are in fact ignored, except in smoothing and when no other is left."""
    ignored = call.operands[1].array == call["ignore_index"]
    if call["label_smoothing"]:
        return bool(ignored.any())
    return bool(call["ignore_index"] < 0 and ignored.size and ignored.all())


DIALECT = [
    Difference(
        "eye", lambda call: call["k"] != 0, "eye has no other diagonals", DOCS + "eye_en.html"
    ),
    Difference(
        "copysign",
        lambda call: not any(x.is_float for x in call.operands),
        "copysign of integers keeps their dtype",
        DOCS + "copysign_en.html",
    ),
    Difference(
        "nan_to_num",
        lambda call: call.x.dtype in ("f16", "bf16"),
        "nan_to_num takes no 16-bit floats",
        DOCS + "nan_to_num_en.html",
    ),
    Difference(
        """bitwise_and bitwise_or bitwise_xor shift_left shift_right isclose lerp
        binary_cross_entropy binary_cross_entropy_with_logits""",
        lambda call: len({x.dtype for x in call.operands}) > 1,
        "only the listed ops promote mixed dtypes",
        "https://www.paddlepaddle.org.cn/documentation/docs/en/guides/advanced/auto_type_promotion_en.html",
    ),
    Difference(
        "max_pool2d avg_pool2d",
        ends_in_padding,
        "ceil_mode rounds the size up even if the last window is all padding",
        DOCS + "nn/functional/max_pool2d_en.html",
    ),
    Difference(
        "smooth_l1_loss",
        lambda call: call["beta"] == 0,
        "a delta of 0 does not mean l1_loss",
        DOCS + "nn/functional/smooth_l1_loss_en.html",
    ),
    Difference(
        "cross_entropy",
        ignores_negative,
        "ignore_index holds only for hard labels, and only if it is not negative",
        DOCS + "nn/functional/cross_entropy_en.html",
    ),
]
