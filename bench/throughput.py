"""Times the whole check of the same cases by Lockstep and by the Python harness, side by side.

Lockstep's time is its whole process: start-up, simulation with checks on, and the database.
With --target torch, the time of a run of a few cases is subtracted, since that is the import.
The harness is timed after its imports and a warm-up, and records nothing.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness
import torch

PROGRAM = Path(__file__).resolve().parent.parent / "build/bin/lockstep"
CASES_BY_SHAPE = {(1, 198): 20000, (64, 1024): 1500}
TARGETS = {
    "builtin": ["--device=sim"],
    "torch": [f"--target=torch,python={sys.executable}", "--device=cpu"],
}
GOAL = 2.0


def time_lockstep(target: str, name: str, shape: tuple[int, ...], count: int, jobs: int) -> float:
    arity = harness.OPS[name].arity
    with tempfile.TemporaryDirectory() as folder:
        with open(Path(folder) / "cases.txt", "w") as cases:
            for case in range(count):
                tensors = (f"f32{list(shape)}(seed={case * arity + i})" for i in range(arity))
                print(f"{name}({', '.join(tensors)})", file=cases)
        command = [str(PROGRAM), "run", *TARGETS[target], "--corpus=cases.txt", f"--jobs={jobs}"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start


def time_checking(target: str, name: str, shape: tuple[int, ...], count: int, jobs: int) -> float:
    """Leaves out the framework's import, as the harness's time does."""
    if target == "builtin":
        return time_lockstep(target, name, shape, count, jobs)
    start_up = time_lockstep(target, name, shape, 20 * jobs, jobs)
    return (time_lockstep(target, name, shape, 3 * count, jobs) - start_up) / 3


def time_harness(name: str, shape: tuple[int, ...], count: int, jobs: int) -> float:
    with multiprocessing.get_context("fork").Pool(jobs) as pool:
        pool.starmap(harness.check, [(name, shape, range(20))] * jobs)
        start = time.perf_counter()
        pool.starmap(harness.check, [(name, shape, range(job, count, jobs)) for job in range(jobs)])
        return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--target", choices=TARGETS, default="builtin")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    torch.set_num_threads(1)

    print(f"Cases a second on {options.cores} cores, median of {options.repeats} alternating runs")
    print(f"{'op':10}{'shape':12}{'Lockstep':>10}{'Python':>10}{'ratio':>8}")
    ratios = []
    for name in harness.OPS:
        for shape, count in CASES_BY_SHAPE.items():
            job = (name, shape, count, options.cores)
            times = [
                (time_checking(options.target, *job), time_harness(*job))
                for _ in range(options.repeats)
            ]
            ours, theirs = (count / statistics.median(side) for side in zip(*times, strict=True))
            ratios.append(ours / theirs)
            print(f"{name:10}{list(shape)!s:12}{ours:10.0f}{theirs:10.0f}{ratios[-1]:8.2f}")
    print(f"Geometric mean {statistics.geometric_mean(ratios):.2f}; the goal is {GOAL} for each")
    return 0 if min(ratios) >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
