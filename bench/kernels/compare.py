"""Times the built-in kernels beside PyTorch's on a GPU. It needs a CUDA build of PyTorch."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

BUILD = Path(__file__).resolve().parents[2] / "build"
ELEMENTS = 2**26
SHARE_OF_COPY = 0.8

# How many tensors of that size each op reads or writes.
TENSORS_MOVED = {"copy": 2, "neg": 2, "add": 3, "sum": 1}


def milliseconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(12):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> int:
    command = [BUILD / "tests/time_kernels", BUILD / "lib/lockstep/builtin.so", str(ELEMENTS)]
    lines = subprocess.check_output(list(map(str, command)), text=True).splitlines()
    ours = {name: float(taken) for name, taken in map(str.split, lines)}
    x = (torch.arange(ELEMENTS, device="cuda") % 2).float().reshape(-1, 1024)
    y = x.clone()
    calls = {"neg": x.neg, "add": lambda: x + y, "sum": x.sum, "nonzero": x.nonzero}

    print(f"{torch.cuda.get_device_name()}, {ELEMENTS} elements of f32")
    print(f"{'op':10}{'ours, ms':>10}{'PyTorch':>10}{'of copy bandwidth':>20}")
    is_met = True
    for name, call in calls.items():
        theirs = milliseconds(call)
        share = TENSORS_MOVED.get(name, 0) / ours[name] / (TENSORS_MOVED["copy"] / ours["copy"])
        is_met &= share >= SHARE_OF_COPY if share else ours[name] <= theirs
        print(f"{name:10}{ours[name]:10.3f}{theirs:10.3f}{f'{share:.0%}' if share else '':>20}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
