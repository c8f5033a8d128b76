"""Times every command on a usual and a tenfold input, and one case beside `import torch`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parent.parent / "build"
USUAL = 10_000
MOST_GROWTH = 15  # for ten times the input
SHARE_OF_IMPORT = 0.1

# In order, since later ones read what earlier ones wrote. A tenth of the cases diverge.
COMMANDS = [
    "run --device sim --corpus cases.txt --target {faults} --no-shrink --db old.db",
    "run --device sim --corpus cases.txt --target {faults} --no-shrink --seed 1",
    "show",
    "list",
    "list cases --corpus cases.txt",
    "query SELECT*FROM(results) --format csv",
    "diff old.db lockstep.db",
    "history multiply",
    "gate --baseline old.db",
    "report -o report.html",
    "report -o report.xml",
    "report -o report.json",
    "report -o report.md",
    "merge old.db",
    "prune --keep 1",
    "corpus lint cases.txt",
    "corpus scale few.txt",
    "fuzz --device sim --count {count}",
]

# These have no size.
FIXED_COMMANDS = [
    "coverage --device sim",
    "shrink --device sim --target {faults} multiply(bf16[300,200],f32[200])",
    "exec -- {build}/tests/program_features",
    "doctor --python {python}",
    "completion bash",
]
ONE_CASE = ["run", "--device=sim", "--case=softmax(f16[64,100])"]


def seconds(command: list[str], folder: str) -> float:
    environment = {**os.environ, "LOCKSTEP_FAULT": "no_bf16_kernel"}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(f"{command}: {done.stderr}")
    return time.perf_counter() - start


def time_all(commands: list[str], count: int) -> list[float]:
    names = {"faults": BUILD / "tests/faults.so", "build": BUILD, "python": sys.executable}
    forms = ["add(f32{}, f32[1])", "sum(f16{})", "nonzero(bool{})"] * 3
    forms.append("multiply(bf16{}, f32[1])")
    lines = [
        forms[i % 10].format(f"[{1 + i // 10 % 100},{1 + i % 31}](seed={i})") for i in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cases.txt").write_text("\n".join(lines))
        Path(folder, "few.txt").write_text("\n".join(lines[: count // 1000]))
        words = [[word.format(count=count, **names) for word in line.split()] for line in commands]
        return [seconds([str(BUILD / "bin/lockstep"), *command], folder) for command in words]


def main() -> int:
    usual, tenfold = (time_all(COMMANDS, count) for count in (USUAL, 10 * USUAL))
    print(f"{'milliseconds for':80}{USUAL:10}{10 * USUAL:10}")
    for command, small, large in zip(COMMANDS, usual, tenfold, strict=True):
        print(f"{command:80}{small * 1000:10.0f}{large * 1000:10.0f}")
    for command, taken in zip(FIXED_COMMANDS, time_all(FIXED_COMMANDS, 0), strict=True):
        print(f"{command:80}{taken * 1000:10.0f}")

    sides = [[str(BUILD / "bin/lockstep"), *ONE_CASE], [sys.executable, "-c", "import torch"]]
    with tempfile.TemporaryDirectory() as folder:
        times = [[seconds(side, folder) for side in sides] for _ in range(5)]
    ours, theirs = map(median, zip(*times, strict=True))
    print(f"One case takes {ours * 1000:.0f} ms, {ours / theirs:.3f} of `import torch`")
    grows_evenly = all(b <= MOST_GROWTH * a for a, b in zip(usual, tenfold, strict=True))
    return 0 if grows_evenly and ours / theirs < SHARE_OF_IMPORT else 1


if __name__ == "__main__":
    sys.exit(main())
