"""Times the whole check of the same cases by Lockstep and by the Python harness, side by side.

Lockstep's time is its whole process: start-up, simulation with checks on, and the database.
With --target torch, each core has a run of its own, timed from the end of its import.
The harness is timed after its imports and a warm-up, and records nothing.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median

# Each process gets one core, on both sides.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import harness

PROGRAM = Path(__file__).resolve().parent.parent / "build/bin/lockstep"
TARGETS = {
    "builtin": ["--device=sim"],
    "torch": [f"--target=torch,python={sys.executable}", "--device=cpu"],
}
POWERS_IN_GOAL = (8, 16)
GOAL = 2.0
SECONDS = 1.5  # for the slower side of a run


def check_share(name: str, elements: int, seeds: range) -> None:
    op = harness.OPS[name]
    harness.check(op, op.inputs_of(elements), seeds)


class Race:
    def __init__(self, target: str, jobs: int, repeats: int) -> None:
        self.target, self.jobs, self.repeats = target, jobs, repeats
        self.pool = multiprocessing.get_context("fork").Pool(jobs)

    def start(self, corpus: Path, jobs: int) -> subprocess.Popen[bytes]:
        options = [f"--corpus={corpus}", f"--db={corpus}.db", f"--jobs={jobs}", "--no-shrink"]
        command = [str(PROGRAM), "run", *TARGETS[self.target], *options]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def ours(self, name: str, elements: int, count: int) -> float:
        lines = [harness.case_text(name, elements, seed) + "\n" for seed in range(count)]
        with tempfile.TemporaryDirectory() as folder:
            if self.target == "builtin":
                corpus = Path(folder, "cases")
                corpus.write_text("".join(lines))
                start = time.perf_counter()
                runs = [self.start(corpus, self.jobs)]
            else:
                runs, start = self.start_imported(folder, lines)
            for run in runs:
                if b" 0 skipped, 0 errors" not in (output := run.communicate()[0]):
                    raise RuntimeError(f"{run.args!r}: {output.decode()}")
            return time.perf_counter() - start

    def start_imported(
        self, folder: str, lines: list[str]
    ) -> tuple[list[subprocess.Popen[bytes]], float]:
        """A run opens its corpus once the framework is imported, and a pipe tells when that is."""
        paths = [Path(folder, f"cases{job}") for job in range(self.jobs)]
        for path in paths:
            os.mkfifo(path)
        runs = [self.start(path, 1) for path in paths]
        pipes = [path.open("w") for path in paths]

        def feed(job: int) -> None:
            with pipes[job] as pipe:
                pipe.write("".join(lines[job :: self.jobs]))

        start = time.perf_counter()
        with ThreadPoolExecutor(self.jobs) as feeders:
            list(feeders.map(feed, range(self.jobs)))
        return runs, start

    def theirs(self, name: str, elements: int, count: int) -> float:
        shares = [(name, elements, range(job, count, self.jobs)) for job in range(self.jobs)]
        start = time.perf_counter()
        self.pool.starmap(check_share, shares, chunksize=1)
        return time.perf_counter() - start

    def rates(self, name: str, elements: int) -> tuple[float, float]:
        """Cases a second, ours and theirs."""
        count = self.jobs * max(1, 2**20 // max(elements, 2**10))
        self.theirs(name, elements, self.jobs)
        trials = [self.theirs(name, elements, count)]
        if self.target == "builtin":
            trials.append(self.ours(name, elements, count))
        scale = SECONDS / max(trials)
        count = self.jobs * max(1, round(count * scale / self.jobs))
        times = [
            (self.ours(name, elements, count), self.theirs(name, elements, count))
            for _ in range(self.repeats)
        ]
        ours, theirs = (count / median(side) for side in zip(*times, strict=True))
        return ours, theirs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--target", choices=TARGETS, default="builtin")
    parser.add_argument("--ops", nargs="+", choices=harness.OPS, default=harness.OPS, metavar="OP")
    parser.add_argument("--powers", nargs="+", type=int, default=[8, 16, 22], help="even ones")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    race = Race(options.target, options.cores, options.repeats)

    print(f"Cases a second on {options.cores} cores, median of {options.repeats} alternating runs")
    print(f"{'op':16}{'elements':10}{'Lockstep':>10}{'Python':>10}{'ratio':>8}")
    ratios: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in options.ops:
        for power in options.powers:
            ours, theirs = race.rates(name, 2**power)
            ratios[harness.OPS[name].family][power].append(ours / theirs)
            print(
                f"{name:16}2^{power:<8}{ours:10.2f}{theirs:10.2f}{ours / theirs:8.3f}", flush=True
            )

    print(f"\n{'family':16}" + "".join(f"{f'2^{power}':>8}" for power in options.powers))
    means = {
        family: {power: geometric_mean(values) for power, values in by_power.items()}
        for family, by_power in ratios.items()
    }
    overall = {p: geometric_mean(row[p] for row in means.values()) for p in options.powers}
    for label, row in {**means, "all": overall}.items():
        print(f"{label:16}" + "".join(f"{ratio:8.2f}" for ratio in row.values()))
    if not set(POWERS_IN_GOAL) <= set(overall):
        return 0
    mean = geometric_mean(overall[power] for power in POWERS_IN_GOAL)
    print(f"Geometric mean over families at 2^8 and 2^16: {mean:.2f}; the goal is {GOAL}")
    return 0 if mean >= GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
