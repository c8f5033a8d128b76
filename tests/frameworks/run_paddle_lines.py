"""Evaluates PaddleAPITest lines as they are written, on real Paddle and on given inputs.

Standard input has a JSON object on each line: a `line`, and a `path` with the bytes of its tensors.
The results' bytes replace those, and a line of JSON says what they are, or why there are none.
"""

import json
import math
import os
import re
import signal
import sys
from typing import Any

os.environ.setdefault("GLOG_minloglevel", "2")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy
import paddle

MOST_ELEMENTS = 1 << 22
SECONDS = 60


class ListOf:
    def __getitem__(self, items: Any) -> list[Any]:
        return list(items) if isinstance(items, tuple) else [items]


def evaluate(line: str, path: str) -> list[Any]:
    tensors = []
    with open(path, "rb") as data:

        def tensor(shape: list[int], dtype: str, **_memory: Any) -> Any:
            held = numpy.dtype("uint16" if dtype == "bfloat16" else dtype)
            array = numpy.frombuffer(data.read(math.prod(shape) * held.itemsize), held)
            tensors.append(paddle.to_tensor(array.reshape(shape).copy()))
            return tensors[-1]

        line = re.sub(r"\b(?:Dtype|VarType|Place)\(([\w:]+)\)", r'"\1"', line)
        names = {"paddle": paddle, "numpy": numpy, "math": math, "nan": math.nan, "inf": math.inf}
        result = eval(
            re.sub(r"list\[\s*\]", "[]", line.strip()),
            names,
            {"Tensor": tensor, "list": ListOf(), "tuple": lambda *all: all, "type": lambda t: t},
        )
    if "__setitem__" in line:
        result = tensors[0]
    return list(result) if isinstance(result, (list, tuple)) else [result]


def answer(line: str, path: str) -> dict[str, Any]:
    try:
        results = evaluate(line, path)
        if sum(math.prod(x.shape) for x in results) > MOST_ELEMENTS:
            return {"large": True}
        with open(path, "wb") as data:
            data.writelines(x.numpy().tobytes() for x in results)
    except Exception as error:
        return {"error": " ".join(f"{type(error).__name__}: {error}".split())[:200]}
    return {"results": [{"dtype": str(x.dtype), "shape": list(x.shape)} for x in results]}


def main() -> None:
    paddle.disable_signal_handler()
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Paddle prints to both.
    for job in sys.stdin.readlines():
        if os.fork() == 0:  # since some lines crash Paddle
            signal.alarm(SECONDS)
            print(json.dumps(answer(**json.loads(job))), file=replies, flush=True)
            os._exit(0)
        if os.wait()[1] != 0:
            print(json.dumps({"error": "Paddle crashed or hung"}), file=replies, flush=True)


if __name__ == "__main__":
    main()
