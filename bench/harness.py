"""The peer: a plain Python checker, with PyTorch as its target and NumPy as its reference."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.lib.stride_tricks import sliding_window_view


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    dtype: str = "f32"  # bool is a mask of half ones, and i64 an index below `limit`
    limit: int = 0
    has_zeros: bool = False

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Floats are uniform, NumPy's fastest, with Lockstep's share of zeros where they matter."""
        if self.dtype == "i64":
            return rng.integers(self.limit, size=self.shape)
        values = rng.random(self.shape, dtype=np.float32)
        if self.has_zeros:
            values[values < 0.125] = 0
        return values < 0.5 if self.dtype == "bool" else values

    def text(self, seed: int) -> str:
        fills = {"f32": "random", "bool": "mask(0.5)", "i64": f"integers(0,{self.limit - 1})"}
        return f"{self.dtype}{list(self.shape)}(fill={fills[self.dtype]}, seed={seed})"


@dataclass(frozen=True)
class Op:
    family: str
    inputs: Callable[[int], list[Input]]  # from n, such that the largest has n * n elements
    target: Callable[..., torch.Tensor]
    reference: Callable[..., np.ndarray]
    attributes: str = ""  # as a case spells those that `target` and `reference` use

    def inputs_of(self, elements: int) -> list[Input]:
        return self.inputs(math.isqrt(elements))


def one(n: int) -> list[Input]:
    return [Input((n, n))]


def two(n: int) -> list[Input]:
    return one(n) * 2


def heads(n: int) -> list[Input]:
    length = min(n, 64)
    return [Input((1, (n // length) ** 2, length, length))] * 3


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def layer_norm(x: np.ndarray) -> np.ndarray:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def max_pool2d(x: np.ndarray) -> np.ndarray:
    rows = np.maximum(x[..., ::2, :], x[..., 1::2, :])
    return np.maximum(rows[..., ::2], rows[..., 1::2])


def conv2d(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(x, weight.shape[2:], axis=(2, 3))
    return np.tensordot(windows, weight, ([1, 4, 5], [1, 2, 3])).transpose(0, 3, 1, 2)


OPS = {
    "add": Op("elementwise", two, torch.add, np.add),
    "exp": Op("elementwise", one, torch.exp, np.exp),
    "sum": Op("reduction", one, lambda x: x.sum(1), lambda x: x.sum(1), "axis=1"),
    "var": Op("reduction", one, lambda x: x.var(correction=0), np.var),
    "argmax": Op("order", one, lambda x: x.argmax(1), lambda x: x.argmax(1), "axis=1"),
    "sort": Op("order", one, lambda x: x.sort().values, np.sort),
    "cumsum": Op("scan", one, lambda x: x.cumsum(1), lambda x: x.cumsum(1), "axis=1"),
    "nonzero": Op(
        "selection", lambda n: [Input((n, n), has_zeros=True)], torch.nonzero, np.argwhere
    ),
    "masked_select": Op(
        "selection",
        lambda n: [Input((n, n)), Input((n, n), "bool")],
        torch.masked_select,
        lambda x, mask: x[mask],
    ),
    "transpose": Op("movement", one, lambda x: x.T.contiguous(), np.transpose),
    "concat": Op("movement", two, lambda *x: torch.cat(x), lambda *x: np.concatenate(x)),
    "index_select": Op(
        "indexing",
        lambda n: [Input((n, n)), Input((n,), "i64", n)],
        lambda x, index: x.index_select(0, index),
        lambda x, index: x[index],
        "axis=0",
    ),
    "l1_loss": Op("loss", two, F.l1_loss, lambda a, b: np.abs(a - b).mean()),
    "cross_entropy": Op(
        "loss",
        lambda n: [Input((n, n)), Input((n,), "i64", n)],
        F.cross_entropy,
        lambda x, labels: -np.log(softmax(x)[np.arange(len(x)), labels]).mean(),
    ),
    "softmax": Op("normalization", one, lambda x: x.softmax(-1), softmax),
    "layer_norm": Op("normalization", one, lambda x: F.layer_norm(x, x.shape[-1:]), layer_norm),
    "matmul": Op("product", two, torch.matmul, np.matmul),
    "max_pool2d": Op(
        "images",
        lambda n: [Input((1, 4, n // 2, n // 2))],
        lambda x: F.max_pool2d(x, 2),
        max_pool2d,
        "kernel_size=[2]",
    ),
    "conv2d": Op(
        "images", lambda n: [Input((1, 4, n // 2, n // 2)), Input((4, 4, 3, 3))], F.conv2d, conv2d
    ),
    "attention": Op(
        "attention",
        heads,
        F.scaled_dot_product_attention,
        lambda q, k, v: softmax(q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])) @ v,
    ),
}


def case_text(name: str, elements: int, seed: int) -> str:
    """Lockstep's spelling of the call that `check` makes."""
    op = OPS[name]
    inputs = op.inputs_of(elements)
    arguments = [tensor.text(seed * len(inputs) + i) for i, tensor in enumerate(inputs)]
    return f"{name}({', '.join(filter(None, [*arguments, op.attributes]))})"


def check(op: Op, inputs: list[Input], seeds: range) -> None:
    for seed in seeds:
        rng = np.random.default_rng(seed)
        arrays = [tensor.draw(rng) for tensor in inputs]
        actual = op.target(*map(torch.from_numpy, arrays))
        expected = op.reference(*(x.astype(float) if x.dtype == np.float32 else x for x in arrays))
        torch.testing.assert_close(
            actual, torch.as_tensor(expected).to(actual.dtype), rtol=1e-4, atol=1e-4
        )
