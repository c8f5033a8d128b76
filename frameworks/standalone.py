"""Writes a case as a script that needs only NumPy and the framework."""

from __future__ import annotations

import ast
import base64
import inspect
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

LARGEST_LISTED = 256


def view(values: Any, strides: list[int], misalignment: int) -> Any:
    """The values with these strides in bytes, starting that far past an aligned address."""
    reach = [max(size - 1, 0) * stride for size, stride in zip(values.shape, strides)]
    before = -sum(step for step in reach if step < 0)
    memory = np.zeros(sum(map(abs, reach)) + values.itemsize + 256, np.uint8)
    offset = before + (misalignment - before - memory.ctypes.data) % 256
    result = np.ndarray(values.shape, values.dtype, memory.data, offset, strides)
    result[...] = values
    return result


def written(array: Any) -> str:
    if array.size <= LARGEST_LISTED:
        text = f"np.array({array.ravel().tolist()}, '{array.dtype}')".replace(
            "nan", "np.nan"
        ).replace("inf", "np.inf")
    else:
        packed = base64.b64encode(zlib.compress(array.tobytes()))
        unpacked = f"zlib.decompress(base64.b64decode({packed!r}))"
        text = f"np.frombuffer(bytearray({unpacked}), '{array.dtype}')"
    text += f".reshape({array.shape})"
    misalignment = array.ctypes.data % 256
    if array.size == 0 or (array.flags.c_contiguous and misalignment == 0):
        return text
    return f"view({text}, {list(array.strides)}, {misalignment})"


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def definitions(module: ModuleType) -> list[tuple[set[str], set[str], str]]:
    """Each top-level statement's own names, the names that it uses, and its text.

    An import from this folder stands for the statements of that module.
    """
    source = inspect.getsource(module)
    lines = source.splitlines(keepends=True)
    found = []
    for node in ast.parse(source).body:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        text = "".join(lines[first - 1 : node.end_lineno])
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found.append(({node.name}, names_in(node), f"\n{text}\n"))
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            found.append(
                (
                    names_in(node.targets[0] if isinstance(node, ast.Assign) else node.target),
                    names_in(node),
                    text,
                )
            )
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            origin = getattr(node, "module", "")
            if Path(__file__).with_name(f"{origin}.py").exists():
                found += definitions(sys.modules[origin])
            elif origin != "__future__":
                found.append(
                    ({(name.asname or name.name).split(".")[0] for name in node.names}, set(), text)
                )
        elif not isinstance(getattr(node, "value", None), ast.Constant):
            found.append(({"run"}, names_in(node), text))
    return found


def script(table: ModuleType, program: str, arrays: list[Any], call: str) -> str:
    inputs = "".join(f"    {written(array)},\n" for array in arrays)
    body = (
        f"{program}\n\ninputs = [\n{inputs}]\n"
        f"for result in {call}:  # uint16 holds the bits of bf16\n"
        "    print(result.dtype, result.shape, result.tolist() if result.size <= 64 else result)\n"
    )
    pieces: list[tuple[set[str], set[str], str]] = [
        ({"base64"}, set(), "import base64\n"),
        ({"zlib"}, set(), "import zlib\n"),
    ]
    pieces += definitions(table)
    pieces.append(({"view"}, {"np", "Any"}, f"\n{inspect.getsource(view)}\n"))
    needed: set[str] = set()
    wanted = names_in(ast.parse(body))
    while wanted - needed:
        needed |= wanted
        wanted = {name for own, used, _ in pieces if own & needed for name in used}
    texts = dict.fromkeys(text for own, _, text in pieces if own & needed)
    return "from __future__ import annotations\n\n" + "".join(texts) + "\n" + body
