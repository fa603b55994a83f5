"""Runs a stdio server for a worker: ``keeper.py WORKER_PID LINE_BYTES COMMAND...``.

It leads a process group, which it ends when the worker dies, when the server exits, or when the
server writes a line without end. The client library would notice none of these.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from threading import Thread
from typing import IO

CHECK_SECONDS = 0.2


def keep(worker: int, line_bytes: int, command: list[str]) -> None:
    server = subprocess.Popen(command, stdout=subprocess.PIPE)
    relay = Thread(target=_relay, args=(server.stdout, line_bytes), daemon=True)
    relay.start()
    while relay.is_alive() and server.poll() is None and os.getppid() == worker:
        relay.join(CHECK_SECONDS)
    relay.join(CHECK_SECONDS)  # Its last words. A child of the server may hold the pipe open.


def _relay(output: IO[bytes], line_bytes: int) -> None:
    with suppress(OSError):
        while (line := output.readline(line_bytes)).endswith(b"\n"):
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
