"""Runs clang-tidy on every file in a build's compilation database, CUDA files included.

A file is skipped if it passed before and neither it, its headers nor its flags have changed.
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = ROOT / ".conda/build"
HOST_FLAGS = [
    "--target=x86_64-conda-linux-gnu",
    f"--sysroot={TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot",
    f"--gcc-toolchain={TOOLCHAIN}",
    "-std=c++20",
    "-march=x86-64-v3",
    "-w",
]
CUDA_HOME = TOOLCHAIN / "targets/x86_64-linux"
CUDA_FLAGS = [
    "-xcuda",
    "--cuda-host-only",
    "--cuda-gpu-arch=sm_75",
    f"--cuda-path={CUDA_HOME}",
    "-nocudalib",
    f"-isystem{CUDA_HOME}/include/cccl",
]


# Parsing these takes half of most files' time, so it is done once.
COMMON_HEADERS = """fmt/format.h fmt/ranges.h algorithm chrono cmath filesystem functional map
    memory optional set span sstream variant vector"""


def precompile(header: Path) -> None:
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    flags = [*HOST_FLAGS, "-DFMT_SHARED", "-DNDEBUG", f"-isystem{TOOLCHAIN}/include"]
    command = ["clang++-22", *flags, "-fpch-instantiate-templates", "-xc++-header", str(header)]
    subprocess.run([*command, "-o", f"{header}.pch"], check=True)


def clang_flags(source: str, command: str) -> list[str]:
    """Keeps the include paths and macros of a g++ or nvcc command."""
    words = shlex.split(command)
    flags = HOST_FLAGS + (CUDA_FLAGS if source.endswith(".cu") else [])
    for word, following in zip(words, words[1:]):
        if word.startswith(("-I", "-D", "-U")):
            flags.append(word)
        elif word == "-isystem":
            flags += [word, following]
    return flags


def fingerprint(build: Path, entry: dict[str, str]) -> str:
    """Hashes the command, the configuration and the project files that the compiler last read."""
    target = os.path.relpath(entry["output"], build)
    listing = subprocess.check_output(["ninja", "-t", "deps", target], cwd=build, text=True)
    paths = [build / line.strip() for line in listing.splitlines()[1:] if line]
    own = [path for path in paths if TOOLCHAIN not in path.resolve().parents]
    digest = hashlib.sha256(entry["command"].encode())
    for path in [Path(entry["file"]), ROOT / ".clang-tidy", ROOT / "environment.yml", *own]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(build: Path, entry: dict[str, str]) -> bool:
    stamp = build / "tidy" / fingerprint(build, entry)
    if stamp.exists():
        return True
    flags = clang_flags(entry["file"], entry["command"])
    if "-DFMT_SHARED" in flags and not entry["file"].endswith(".cu"):
        flags += ["-include-pch", f"{stamp.parent}/common.hpp.pch"]
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", entry["file"], "--"]
    command += [*flags, f"-isystem{stamp.parent}"]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def is_written(entry: dict[str, str]) -> bool:
    """As opposed to generated. A unity file only includes written ones."""
    path = Path(entry["file"])
    return path.parent.name == "Unity" or not path.is_relative_to(entry["directory"])


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    (build / "tidy").mkdir(exist_ok=True)
    # Clang includes this cuRAND header in all CUDA code. Nothing here uses it.
    (build / "tidy/curand_mtgp32_kernel.h").touch()
    precompile(build / "tidy/common.hpp")
    database = json.loads((build / "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in database if is_written(entry)}.values()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: passes(build, entry), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
