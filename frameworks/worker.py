"""Keeps a process that serves one framework, and replaces it without importing again if it dies.

The arguments are the settings as JSON, and the descriptors of a socket, a pipe and two shared
memories. A line of JSON on the socket brings a list of requests. Each gets a line on the pipe, and
after the last a byte goes back on the socket.
"""

import ctypes
import importlib.util
import json
import os
import signal
import sys
import warnings

PR_SET_PDEATHSIG = 1
M_PERTURB = -6


def main() -> None:
    socket, replies, inputs, results = map(int, sys.argv[2:])
    warnings.simplefilter("ignore")
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")

    decode = json.JSONDecoder().raw_decode
    encode = json.JSONEncoder(check_circular=False).encode

    def send(reply: object) -> None:
        line = encode(reply).encode() + b"\n"
        while line:
            line = line[os.write(replies, line) :]

    settings = json.loads(sys.argv[1])
    if importlib.util.find_spec(settings["framework"]) is None:
        return send([None, "absent", "it is not installed"])
    try:
        from server import Server

        server = Server(settings, inputs, results)
    except Exception as error:
        return send([None, "unloadable", f"{type(error).__name__}: {error}"])

    while (child := os.fork()) != 0:
        status = os.waitpid(child, 0)[1]
        how = f"exit status {os.WEXITSTATUS(status)}"
        send(
            [
                None,
                "ended",
                signal.strsignal(os.WTERMSIG(status)) if os.WIFSIGNALED(status) else how,
            ]
        )

    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    libc.mallopt(M_PERTURB, 0xA5)  # fills new allocations with 0x5a
    for line in open(socket, "rb", closefd=False):  # noqa: SIM115
        server.results_end = 0
        for number, kind, *arguments in decode(line.decode())[0]:
            try:
                send([number, *getattr(server, kind)(*arguments)])
            except Exception as error:
                send([number, "error", f"{type(error).__name__}: {error}"])
        os.write(socket, b".")
    os.kill(os.getppid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
