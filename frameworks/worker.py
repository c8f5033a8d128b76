"""Keeps a process that serves one framework, and replaces it without importing again if it dies.

The arguments are the settings as JSON, and the descriptors of a socket and two shared memories.
Each request and each reply is a line of JSON.
"""

import ctypes
import json
import os
import signal
import sys
import warnings

PR_SET_PDEATHSIG = 1


def main() -> None:
    socket, inputs, results = map(int, sys.argv[2:])
    warnings.simplefilter("ignore")
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")

    def send(reply: object) -> None:
        line = json.dumps(reply).encode() + b"\n"
        while line:
            line = line[os.write(socket, line) :]

    try:
        from server import Server

        server = Server(json.loads(sys.argv[1]), inputs, results)
    except Exception as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        send([None, "unloadable", f"{type(error).__name__}: {error}", absent])
        return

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

    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    for line in open(socket, "rb", closefd=False):  # noqa: SIM115
        number, kind, *arguments = json.loads(line)
        send([number, *getattr(server, kind)(*arguments)])
    os.kill(os.getppid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
