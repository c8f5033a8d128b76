"""Turns Lockstep's requests into calls of a framework's table."""

from __future__ import annotations

import functools
import importlib
import json
import mmap
import platform
import sys
from typing import Any, Callable, Container

import numpy as np
import standalone
from common import DTYPE_NAMES, DTYPES, Call, Difference, Missing, Refusal, outputs


def literal(value: Any) -> str:
    return (
        f"float('{value}')" if isinstance(value, float) and not np.isfinite(value) else repr(value)
    )


def copy(to: Any, result: Any) -> None:
    """NumPy loops along the last axis, which is slow where that is short and strided."""
    if result.size < 4096 or result.shape[-1] > 8:
        to[...] = result
        return
    for column in range(result.shape[-1]):
        to[..., column] = result[..., column]


class Program:
    """Steps as a Python function. An operand is a variable's name, a list of them, or None."""

    def __init__(
        self, text: str, rows: dict[str, str], scope: dict[str, Any], dialect: Container[str]
    ) -> None:
        self.buffers, steps, self.inputs, results = json.loads(text.replace("'", '"'))
        definitions, body = "", ""
        for number, (op, operands, attributes, names) in enumerate(steps):
            parameters = ", ".join([*operands, *attributes])
            definitions += f"def {op}_{number}({parameters}):\n    return {rows[op]}\n\n\n"
            arguments = [str(given).replace("'", "") for given in operands.values()]
            arguments += [f"{name}={literal(value)}" for name, value in attributes.items()]
            variables = ", ".join(names) + "," if names else "last"
            body += f"    {variables} = outputs({op}_{number}({', '.join(arguments)}))\n"
        body += f"    return [{', '.join(results)}]\n"
        self.source = f"{definitions}def program({', '.join(self.inputs)}):\n{body}"
        scope = {**scope, "outputs": outputs}
        exec(self.source, scope)
        self.function: Callable[..., list[Any]] = scope["program"]

        # The steps that a dialect can look at, with their operands' positions among the inputs.
        self.visible = []
        for op, operands, attributes, _ in steps:
            names = [name for one in operands.values() if one for name in outputs(one)]
            if op in dialect and all(name in self.inputs for name in names):
                self.visible.append((op, [*map(self.inputs.index, names)], attributes))


class Server:
    def __init__(self, settings: dict[str, Any], inputs: int, results: int) -> None:
        self.name = settings["framework"]
        self.table = importlib.import_module(f"{self.name}_table")
        self.mode = settings["mode"] or self.table.MODES[0]
        if self.mode not in self.table.MODES:
            raise ValueError(
                f"{self.name} has no mode {self.mode}: choose from {', '.join(self.table.MODES)}"
            )
        self.inputs = mmap.mmap(inputs, 0)
        self.results = mmap.mmap(results, 0)
        self.results_end = 0  # of those that Lockstep may not have read yet

        sys.path.append(settings["folder"])
        self.modules = settings["imports"]
        self.imports = "".join(f"import {module}\n" for module in self.modules)
        # With a module's name, PyTorch's compiler would look for a program's steps in that module.
        scope = {name: value for name, value in vars(self.table).items() if name != "__name__"}
        exec(self.imports, scope)
        self.rows = {**self.table.ROWS, **settings["rows"]}
        for op, row in settings["rows"].items():
            compile(row, f"the call of {op}", "eval")
        self.program = functools.lru_cache(4096)(
            lambda text: Program(text, self.rows, scope, self.dialect)
        )
        self.dialect: dict[str, list[Difference]] = {}
        for difference in self.table.DIALECT:
            for op in set(difference.ops.split()) - set(settings["rows"]):
                self.dialect.setdefault(op, []).append(difference)

    def describe(self) -> list[Any]:
        with open("/proc/self/maps") as maps:
            paths = {line.split(maxsplit=5)[-1].strip() for line in maps if ".so" in line}
        root = sys.modules[self.name].__path__[0]
        libraries = [path for path in paths if path.startswith(root) or f"/lib{self.name}" in path]
        libraries += filter(
            None, (getattr(sys.modules[name], "__file__", "") for name in self.modules)
        )
        facts = {"python": platform.python_version(), "modes": self.table.MODES, "mode": self.mode}
        facts.update(
            self.table.describe()._asdict(), libraries=sorted(libraries), ops=list(self.table.ROWS)
        )
        return ["ok", facts]

    def arrays(self, places: list[Any]) -> list[Any]:
        return [
            np.ndarray(shape, DTYPES[dtype], self.inputs, offset, strides)
            for dtype, shape, strides, offset in places
        ]

    def script(self, text: str, places: list[Any], gpu: int | None) -> list[Any]:
        program = self.program(text)
        call = f"run(program, inputs, {program.buffers}, {self.mode!r}, {gpu})"
        return [
            "ok",
            standalone.script(self.table, self.imports + program.source, self.arrays(places), call),
        ]

    def run(
        self, text: str, places: list[Any], gpu: int | None, output_bytes: int
    ) -> str | list[Any]:
        """Success is a plain text, with each result's dtype, offset and shape."""
        program = self.program(text)
        arrays = self.arrays(places)
        for op, positions, attributes in program.visible:
            call = Call(op, [arrays[i] for i in positions], attributes, gpu)
            for difference in self.dialect[op]:
                if difference.applies(call):
                    return ["differs", difference.reason, difference.source]
        try:
            self.table.dirty(output_bytes, gpu)
            results = self.table.run(program.function, arrays, program.buffers, self.mode, gpu)
        except Exception as error:
            return self.failure(error, program, arrays, gpu)
        reply = ""
        for result in results:
            offset = self.results_end
            end = offset + result.nbytes
            if end > len(self.results):
                return ["failed", f"the result has the absurd shape {result.shape}"]
            if result.flags.c_contiguous:
                self.results[offset:end] = result
            else:
                copy(np.ndarray(result.shape, result.dtype, self.results, offset), result)
            reply += f"{DTYPE_NAMES.get(result.dtype, 'other')} {offset} {result.shape}"
            self.results_end = end + -end % 64
        return reply

    def failure(
        self, error: Exception, program: Program, arrays: list[Any], gpu: int | None
    ) -> list[Any]:
        message = f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"
        refusal = error if isinstance(error, Refusal) else self.table.refusal(error)
        plainest = self.table.MODES[0]
        if self.mode != plainest and not isinstance(error, Refusal):
            try:
                self.table.run(program.function, arrays, program.buffers, plainest, gpu)
                refusal = Missing(
                    f"it works in the mode {plainest}, but not in {self.mode}: {message}"
                )
            except Exception as other:
                refusal = other if isinstance(other, Refusal) else self.table.refusal(other)
        return ["failed", message] if refusal is None else [refusal.verdict, str(refusal), message]
