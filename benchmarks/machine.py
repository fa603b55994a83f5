"""What every benchmark starts, and what it says about where it ran."""

import os
import platform
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.rig.processes import free_port
from tests.rig.waiting import wait_for


@contextmanager
def model_server() -> Iterator[str]:
    """Yields its base URL."""
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.model_server", "--port", str(port)]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: _is_listening(port))
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def describe_machine() -> str:
    names = (
        line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    )
    processor = next(names, f": {platform.machine()}").partition(": ")[2]
    return f"{os.cpu_count()} cores of {processor}, Python {platform.python_version()}"


def print_table(rows: list[list[str]]) -> None:
    """As Markdown. The first row is the heading."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |", flush=True)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
