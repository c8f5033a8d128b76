"""Encodes the few ONNX messages that a model needs, since the `onnx` package may be absent."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from common import DTYPE_NAMES

TYPES = {
    "f32": 1, "u8": 2, "i8": 3, "i16": 5, "i32": 6, "i64": 7, "bool": 9, "f16": 10, "f64": 11,
    "bf16": 16,
}  # fmt: skip


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields: tuple[int, Any]) -> bytes:
    """Protobuf from the field numbers of onnx.proto. A list is a repeated field."""
    parts = []
    for number, given in fields:
        for one in given if isinstance(given, list) else [given]:
            if isinstance(one, int):
                parts += [varint(number << 3), varint(one)]
            elif isinstance(one, float):
                parts += [varint(number << 3 | 5), struct.pack("<f", np.float32(one))]
            else:
                data = one.encode() if isinstance(one, str) else one
                parts += [varint(number << 3 | 2), varint(len(data)), data]
    return b"".join(parts)


def tensor_proto(name: str, array: Any) -> bytes:
    kind = TYPES[DTYPE_NAMES[array.dtype]]
    return message((1, list(array.shape)), (2, kind), (8, name), (9, array.tobytes()))


def input_proto(name: str, array: Any) -> bytes:
    shape = message((1, [message((1, size)) for size in array.shape]))
    kind = message((1, TYPES[DTYPE_NAMES[array.dtype]]), (2, shape))
    return message((1, name), (2, message((1, kind))))


def attribute_proto(name: str, value: Any) -> bytes:
    if isinstance(value, np.ndarray):
        return message((1, name), (5, tensor_proto("", value)), (20, 4))
    field, kind = {float: (2, 1), str: (4, 3), list: (8, 7)}.get(type(value), (3, 2))
    return message((1, name), (field, value), (20, kind))
