"""Turns one ONNX node into a call in the case language."""

import re

import numpy as np
from onnx import helper, numpy_helper

DTYPES = {
    "bool": "bool", "uint8": "u8", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
    "float16": "f16", "bfloat16": "bf16", "float32": "f32", "float64": "f64",
}  # fmt: skip

# Ops whose name in snake case is ours, and that take no attributes or the same ones.
SAME = """Abs Acos Acosh Add Asin Asinh Atan Atanh BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Ceil
    Concat Cos Cosh Elu Equal Erf Exp Floor Gelu Greater Less Log LogSoftmax Mish Neg Pow Reciprocal
    Relu Round Selu Sigmoid Sign Sin Sinh Softmax Softplus Sqrt Tan Tanh Where"""
RENAMED = {
    "And": "logical_and", "Or": "logical_or", "Xor": "logical_xor", "Not": "logical_not",
    "Sub": "subtract", "Mul": "multiply", "Div": "divide", "Mod": "remainder", "Max": "maximum",
    "Min": "minimum", "GreaterOrEqual": "greater_equal", "LessOrEqual": "less_equal",
    "IsInf": "isinf", "IsNaN": "isnan", "HardSwish": "hardswish", "MatMul": "matmul",
    "GatherND": "gather_nd", "NonZero": "nonzero", "Swish": "silu", "LeakyRelu": "leaky_relu",
    "Transpose": "transpose", "LayerNormalization": "layer_norm", "RMSNormalization": "rms_norm",
    "GroupNormalization": "group_norm", "Attention": "attention",
    "GatherElements": "take_along_axis", "Sum": "add", "PRelu": "prelu",
} | {name: re.sub("(?<=.)([A-Z])", r"_\1", name).lower() for name in SAME.split()}  # fmt: skip
REDUCTIONS = {
    "ReduceSum": "sum", "ReduceMean": "mean", "ReduceProd": "prod", "ReduceMax": "max",
    "ReduceMin": "min", "ReduceLogSumExp": "logsumexp", "ReduceL1": "vector_norm",
    "ReduceL2": "vector_norm",
}  # fmt: skip
ATTRIBUTES = {
    "epsilon": "eps", "perm": "axes", "num_groups": "groups", "strides": "stride",
    "dilations": "dilation", "group": "groups", "kernel_shape": "kernel_size",
}  # fmt: skip
LACKING = "an attribute, operand or rank that we lack"
FLAGS = {"keepdims", "ceil_mode", "count_include_pad", "is_causal", "largest", "training"}
NEUTRAL = {
    "select_last_index": 0, "fmod": 0, "batch_dims": 0, "sorted": 1, "auto_pad": "NOTSET",
    "saturate": 1,
}  # fmt: skip


class LeftOutError(Exception):
    pass


def need(condition, reason):
    if not condition:
        raise LeftOutError(reason)


def dtype_of(array):
    need(isinstance(array, np.ndarray) and array.dtype.name in DTYPES, "a dtype that we lack")
    return DTYPES[array.dtype.name]


def numbers(array):
    return array.astype(np.int64 if array.dtype.kind in "biu" else np.float64).ravel().tolist()


def literal(array):
    return f"{dtype_of(array)}{list(array.shape)}(values={numbers(array)})"


def written(name, value):
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return f"{name}={bool(value) if name in FLAGS else value}"


def named(names, values):
    return {name: value for name, value in zip(names, values, strict=False) if value is not None}


def windowed(kind, inputs, given):
    axes = inputs[0].ndim - 2
    pads = given.pop("pads", [0] * 2 * axes)
    need(pads[:axes] == pads[axes:], LACKING)
    given["padding"] = pads[:axes]
    if kind in ("MaxPool", "AveragePool"):
        given.setdefault("stride", 1)
        if kind == "MaxPool":
            return f"max_pool{axes}d"
        given.setdefault("count_include_pad", 0)
        return f"avg_pool{axes}d"
    given.pop("kernel_size", None)
    return f"conv{axes}d" + ("_transpose" if kind == "ConvTranspose" else "")


def resized(x, rest, given):
    """Only where ONNX's coordinates are ours: whole sizes, and for nearest, whole scales."""
    axes = given.pop("axes", range(x.ndim))
    factors = dict(zip(axes, rest[-1].tolist(), strict=True))
    is_scale = rest[-1].dtype.kind == "f"
    size = [factors[axis] * (x.shape[axis] if is_scale else 1) for axis in (2, 3)]
    mode = given.pop("mode")
    coordinates = given.pop("coordinate_transformation_mode", "half_pixel")
    need(all(side == int(side) for side in size), LACKING)
    if mode == "nearest":
        need(coordinates == "half_pixel" and not np.remainder(size, x.shape[2:]).any(), LACKING)
    else:
        need(mode == "linear" and coordinates in ("half_pixel", "align_corners"), LACKING)
        given |= {"mode": "bilinear", "align_corners": coordinates == "align_corners"}
    given["size"] = [*map(int, size)]
    return "interpolate", [x]


def general_product(a, rest, given):
    a = a.T if given.pop("transA", 0) else a
    weight = rest[0] if given.pop("transB", 0) else rest[0].T
    need(all(bias.shape[-2:-1] in ((), (1,)) for bias in rest[1:]), LACKING)
    biases = [np.broadcast_to(bias.ravel(), len(weight)) for bias in rest[1:]]
    return "linear", [a, weight, *biases]


def type_named(code):
    return dtype_of(np.empty(0, helper.tensor_dtype_to_np_dtype(code)))


def our_call(kind, inputs, given):
    """Gives our op and its operands, and turns `given` into our attributes."""
    x, *rest = inputs or [None]
    if kind in REDUCTIONS:
        need(not given.pop("noop_with_empty_axes", 0) or rest[0].size, LACKING)
        given.setdefault("keepdims", 1)
        given |= named(["axis"], [axes for axes in rest if axes.size])
        given |= {"ord": 1} if kind == "ReduceL1" else {}
        return REDUCTIONS[kind], [x]
    match kind:
        case "ArgMax" | "ArgMin":
            given |= {"axis": 0, "keepdims": 1} | given
            return kind.lower(), [x]
        case "Conv" | "ConvTranspose" | "MaxPool" | "AveragePool":
            return windowed(kind, inputs, given), inputs
        case "GlobalAveragePool":
            given["output_size"] = 1
            return "adaptive_avg_pool2d", [x]
        case "BatchNormalization":
            given["training"] = given.pop("training_mode", 0)
            return "batch_norm", [x, *rest[2:], *rest[:2]]
        case "BitShift":
            return "shift_" + given.pop("direction").lower(), inputs
        case "Cast":
            given["dtype"] = type_named(given.pop("to"))
            return "cast", [x]
        case "CastLike":
            given["dtype"] = dtype_of(rest[0])
            return "cast", [x]
        case "ConstantOfShape":
            value = numpy_helper.to_array(given["value"])
            given |= {"shape": x, "value": value.item(), "dtype": dtype_of(value)}
            return "full", []
        case "EyeLike":
            given["dtype"] = type_named(given["dtype"]) if "dtype" in given else dtype_of(x)
            given |= named(["rows", "columns"], x.shape)
            return "eye", []
        case "Gemm":
            return general_product(x, rest, given)
        case "GlobalMaxPool":
            given |= {"axis": [2, 3], "keepdims": 1}
            return "max", [x]
        case "InstanceNormalization":
            given["groups"] = x.shape[1]
            return "group_norm", inputs
        case "Resize" | "Upsample":
            return resized(x, rest, given)
        case "Attention" if len(inputs) == 4 and inputs[3].dtype == bool:
            inputs[3] = np.where(inputs[3], 0, -np.inf).astype(x.dtype)
        case "Clip":
            given |= named(["min", "max"], rest)
            return "clamp", [x]
        case "CumSum" | "CumProd":
            given["axis"] = rest[0]
            return kind.lower(), [x]
        case "Expand":
            given["shape"] = list(np.broadcast_shapes(x.shape, rest[0]))
            return "broadcast_to", [x]
        case "Gather":
            given.setdefault("axis", 0)
            return "index_select", inputs
        case "Pad":
            need(len(rest) < 3, LACKING)
            mode = given.get("mode", "constant")
            given["mode"] = {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
            pad = rest[0].reshape(2, -1).T[::-1].ravel()
            given |= named(["pad", "value"], [pad, *rest[1:]])
            return "pad", [x]
        case "Range":
            given |= named(["start", "stop", "step", "dtype"], [*inputs, dtype_of(x)])
            return "arange", []
        case "Reshape":
            copies = not given.pop("allowzero", 0)
            sizes = enumerate(rest[0].tolist())
            given["shape"] = [x.shape[i] if size == 0 and copies else size for i, size in sizes]
            return "reshape", [x]
        case "ScatterElements" | "Scatter":
            given.setdefault("axis", 0)
            return "put_along_axis", inputs
        case "ScatterND" if given.pop("reduction", None) == "add":
            return "scatter_nd_add", inputs
        case "Slice":
            given |= named(["starts", "stops", "axes", "steps"], rest)
            return "slice", [x]
        case "SoftmaxCrossEntropyLoss":
            return "cross_entropy", inputs
        case "Split":
            given |= named(["count", "sections"], [given.pop("num_outputs", None), *rest])
            return "split", [x]
        case "Tile":
            given["reps"] = rest[0]
            return "tile", [x]
        case "TopK":
            given["k"] = rest[0].item()
            return "topk", [x]
        case "Trilu":
            given |= named(["k"], rest)
            return "triu" if given.pop("upper", 1) else "tril", [x]
        case "Unique":
            return "unique", [x]
        case "LeakyRelu" if "alpha" in given:
            given["negative_slope"] = given.pop("alpha")
        case "Swish" if given["alpha"] == 1:
            del given["alpha"]
        case "HardSigmoid" | "OneHot" | "ScatterND":
            need(False, LACKING)
        case "Div":
            need(x.dtype.kind == "f", "another meaning: integer division truncates")
        case "PRelu":
            need(False, "another meaning: the weight broadcasts from the last axis")
        case "Pow":
            need(x.dtype == rest[0].dtype, "another meaning: the result has the base's dtype")
    need(kind in RENAMED, "an op that we lack")
    return RENAMED[kind], inputs


def translate(node, inputs):
    given = {}
    for attribute in node.attribute:
        value = helper.get_attribute_value(attribute)
        value = value.decode() if isinstance(value, bytes) else value
        if attribute.name not in NEUTRAL or NEUTRAL[attribute.name] != value:
            given[ATTRIBUTES.get(attribute.name, attribute.name)] = value
    if node.op_type == "Split" and len(inputs) == 1:
        given["num_outputs"] = len(node.output)
    op, operands = our_call(node.op_type, inputs, given)
    need(all(operand is not None for operand in operands), LACKING)
    arguments = [*map(literal, operands), *(written(*item) for item in given.items())]
    return f"{op}({', '.join(arguments)})"
