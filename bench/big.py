"""Measures peak memory on large tensors, and times a large `add` beside the Python harness."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

PROGRAM = Path(__file__).resolve().parent.parent / "build/bin/lockstep"
MEGA = 10**6
N = 2**29
MARKS = "(fill=hits(0,5,-1))"
OPERAND_BYTES = {
    f"add(f32[{N // 4}], f32[{N // 4}])": 3 * N,
    f"add(f16[{N // 4}], f32[{N // 4}])": 10 * N // 4,
    f"sum(f16[{N}]{MARKS})": 2 * N,
    f"argmax(f32[{N // 4}])": N,
    f"var(f16[{N // 2}]{MARKS})": N,
    f"cumsum(f32[{N // 4}]{MARKS}, axis=0)": 2 * N,
    f"nonzero(bool[{2 * N}]{MARKS})": 2 * N,
    f"masked_fill(u8[{N}], bool[{N}], value=1)": 3 * N,
    f"transpose(f32[{N // 256},64])": 2 * N,
    f"roll(f32[{N // 4}], shift=5)": 2 * N,
}
SPEED_GOAL = 5.0


def resident_bytes(process: int) -> int:
    """Of a process and its children."""
    listing = subprocess.run(
        ["ps", "-o", "rss=", "-p", str(process), "--ppid", str(process)],
        capture_output=True,
        text=True,
    )
    return sum(map(int, listing.stdout.split())) * 1024


def check(case: str, samples: bool) -> tuple[float, int]:
    """Gives the seconds, and the peak of samples taken 20 times a second."""
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.perf_counter(), 0
        command = [str(PROGRAM), "run", "--device=sim", "--case", case]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            while samples and process.poll() is None:
                peak = max(peak, resident_bytes(process.pid))
                time.sleep(0.05)
            output = process.communicate()[0]
        if "1 passed" not in output:
            raise RuntimeError(output)
        return time.perf_counter() - start, peak


def time_harness() -> float:
    start = time.perf_counter()
    harness.check(harness.OPS["add"], [harness.Input((N // 4,))] * 2, range(1))
    return time.perf_counter() - start


def main() -> int:
    is_met = True
    print(f"{'case':60}{'operands, MB':>14}{'peak, MB':>10}{'allowed':>10}")
    for case, operands in OPERAND_BYTES.items():
        peak, allowed = check(case, samples=True)[1], 1.2 * operands + 300 * MEGA
        is_met &= peak <= allowed
        print(f"{case:60}{operands / MEGA:14.0f}{peak / MEGA:10.0f}{allowed / MEGA:10.0f}")
    add = next(iter(OPERAND_BYTES))
    times = [(check(add, samples=False)[0], time_harness()) for _ in range(7)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(f"{add}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.2f} times as fast")
    return 0 if is_met and theirs / ours >= SPEED_GOAL else 1


if __name__ == "__main__":
    sys.exit(main())
