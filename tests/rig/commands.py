"""For tests that run shell commands."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

import pytest

from agents.shell.sandbox import sandbox_fault


def require_sandbox():
    if fault := sandbox_fault():
        pytest.skip(fault)


class Sleepers:
    """Processes that a test can tell from all others on the machine."""

    def __init__(self):
        self.command = f"sleep 100.{secrets.randbelow(10**12)}"

    def __len__(self):
        wanted, count = self.command.replace(" ", "\0").encode() + b"\0", 0
        for pid in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(OSError):
                count += Path("/proc", pid, "cmdline").read_bytes() == wanted
        return count
