"""Keeps a process that serves one framework, and replaces it without importing again if it dies.

The arguments are the settings as JSON, and the descriptors of a socket and three shared memories.
A line of JSON on the socket brings a list of numbered requests. Each gets a line in the first
memory, which outlives a crash and costs no system call. After the last, an empty line goes back on
the socket. Any other line there says why no reply will come.
"""

import contextlib
import ctypes
import gc
import importlib.util
import json
import mmap
import os
import signal
import sys
import warnings
from typing import Any

PR_SET_PDEATHSIG = 1
M_PERTURB = -6


def serve(server: Any, socket: int, replies: mmap.mmap) -> None:
    decode = json.JSONDecoder().raw_decode
    length = memoryview(replies)[:8].cast("q")
    for line in open(socket, "rb", closefd=False):  # noqa: SIM115
        server.results_end = 0
        replies.seek(length.nbytes + length[0])
        for number, kind, *arguments in decode(line.decode())[0]:
            try:
                reply = getattr(server, kind)(*arguments)
            except Exception as error:
                reply = ["error", f"{type(error).__name__}: {error}"]
            text = reply if isinstance(reply, str) else json.dumps(reply)
            length[0] += replies.write(f"{number} {text}\n".encode())
        os.write(socket, b"\n")


def main() -> None:
    socket, replies, inputs, results = map(int, sys.argv[2:])
    warnings.simplefilter("ignore")
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")

    def announce(*notice: object) -> None:
        line = json.dumps(notice).encode() + b"\n"
        while line:
            line = line[os.write(socket, line) :]

    settings = json.loads(sys.argv[1])
    if importlib.util.find_spec(settings["framework"]) is None:
        return announce("absent", "it is not installed")
    try:
        from server import Server

        server = Server(settings, inputs, results)
    except Exception as error:
        return announce("unloadable", f"{type(error).__name__}: {error}")

    gc.freeze()  # so that no collection goes through the framework's own objects
    gc.set_threshold(10_000)
    while (child := os.fork()) != 0:
        status = os.waitpid(child, 0)[1]
        how = f"exit status {os.WEXITSTATUS(status)}"
        announce("ended", signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else how)

    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    libc.mallopt(M_PERTURB, 0xA5)  # fills new allocations with 0x5a
    with contextlib.suppress(ConnectionError):
        serve(server, socket, mmap.mmap(replies, 0))
    os.kill(os.getppid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
