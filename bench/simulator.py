"""Times five kernels on the simulator, and as OpenCL on Oclgrind and PoCL, on the same cores.

It needs Debian's oclgrind, pocl-opencl-icd, ocl-icd-opencl-dev and opencl-clhpp-headers. Only the
launch is timed, and all sides must give the same output.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "simulator"
PROGRAM = str(SOURCES.parent.parent / "build/bin/lockstep")

# Oclgrind would take minutes for the larger size.
SIZES = {
    "saxpy": (2**18, 2**24),
    "reduction": (2**16, 2**22),
    "matmul": (96, 512),
    "histogram": (2**17, 2**22),
    "divergent": (2**14, 2**20),
}
GOALS = {"Oclgrind": 500.0, "PoCL": 0.5}


def measure(command: list[str], kernel: str, size: int, launches: int) -> tuple[float, str]:
    arguments = [*command, kernel, str(size), str(launches)]
    run = subprocess.run(arguments, cwd=SOURCES, check=True, capture_output=True, text=True)
    seconds, digest = run.stdout.split()
    return float(seconds), digest


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        cuda, opencl = f"{folder}/on_cuda", f"{folder}/on_opencl"
        nvcc = ["nvcc", "-ccbin=x86_64-conda-linux-gnu-g++", "-cudart=shared", "-arch=compute_75"]
        for build in (
            [*nvcc, "-O3", "-lineinfo", "on_cuda.cu", "-o", cuda],
            ["/usr/bin/g++", "-std=c++17", "-O2", "on_opencl.cpp", "-lOpenCL", "-o", opencl],
        ):
            subprocess.run(build, cwd=SOURCES, check=True)
        cores = str(len(os.sched_getaffinity(0)))
        oclgrind = ["oclgrind", "--data-races", "--uninitialized", "--num-threads", cores, opencl]
        sides = {
            "Oclgrind": ([PROGRAM, "exec", "--", cuda], oclgrind, 1),
            "PoCL": ([PROGRAM, "exec", "--no-checks", "--", cuda], [opencl], 7),
        }
        is_met = True
        for position, (peer, (ours, theirs, launches)) in enumerate(sides.items()):
            print(f"{'kernel':12}{'size':>10}{'Lockstep, ms':>14}{peer + ', ms':>14}{'ratio':>9}")
            ratios = []
            for kernel, sizes in SIZES.items():
                own, digest = measure(ours, kernel, sizes[position], 7)
                other, expected = measure(theirs, kernel, sizes[position], launches)
                if digest != expected:
                    raise RuntimeError(f"{kernel} gives another output on {peer}")
                ratios.append(other / own)
                times = f"{1000 * own:14.2f}{1000 * other:14.2f}"
                print(f"{kernel:12}{sizes[position]:10}{times}{ratios[-1]:9.2f}", flush=True)
            mean = statistics.geometric_mean(ratios)
            print(f"Geometric mean {mean:.2f}; the goal is {GOALS[peer]}")
            is_met &= mean >= GOALS[peer]
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
