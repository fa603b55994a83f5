"""Starts ``signoff`` processes without the second that each would spend importing libraries."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.rig.site import SIGNOFF, inherited_environment

# Python or a library reads these as it loads, which is too early for a fork to change them.
_READ_EARLY = ("PYTHON", "LANG", "LC_", "TZ", "SSL_", "AIOHTTP_", "PROMETHEUS_")


class Forks:
    """Stands in for the module ``subprocess``, and leaves to it what a fork cannot do."""

    def __init__(self):
        self._environment = inherited_environment()
        self._environment.pop("PYTHONPATH", None)
        self._requests, theirs = socket.socketpair()
        command = [sys.executable, "-P", Path(__file__).with_name("fork_server.py")]
        with theirs:
            self._server = subprocess.Popen(
                command, stdin=theirs, stdout=subprocess.DEVNULL, env=self._environment
            )

    def close(self):
        self._requests.close()
        self._server.wait(30)

    def Popen(self, command, *, cwd, env, **options):
        if not self._can_fork(command, env):
            return subprocess.Popen(command, cwd=cwd, env=env, **options)
        with open(os.devnull, "rb") as nothing:
            return self._fork(command, cwd, env, [nothing, options["stdout"], options["stderr"]])

    def run(self, command, *, cwd, env, input, timeout, **options):
        if not self._can_fork(command, env):
            return subprocess.run(
                command, cwd=cwd, env=env, input=input, timeout=timeout, **options
            )
        with _text_file() as stdin, _text_file() as stdout, _text_file() as stderr:
            stdin.write(input)
            stdin.seek(0)
            child = self._fork(command, cwd, env, [stdin, stdout, stderr])
            try:
                status = child.wait(timeout)
            finally:
                child.send_signal(signal.SIGKILL)
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(command, status, stdout.read(), stderr.read())

    def _can_fork(self, command, env):
        changed = {name for name, _ in env.items() ^ self._environment.items()} - {"PYTHONPATH"}
        return Path(command[0]) == SIGNOFF and not any(n.startswith(_READ_EARLY) for n in changed)

    def _fork(self, command, cwd, env, streams):
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        ours.send(json.dumps({"command": command, "cwd": cwd, "env": env}, default=str).encode())
        with theirs:
            socket.send_fds(self._requests, [b"."], [file.fileno() for file in [theirs, *streams]])
        return Forked(command, ours)


class Forked:
    """As much of ``Popen`` as the rig uses. The channel brings the pid, then the exit status."""

    def __init__(self, command, channel):
        self._command, self._channel = command, channel
        self._status = None
        channel.settimeout(60)
        self.pid = int(channel.recv(16))

    def poll(self, timeout=0):
        if self._status is None:
            poller = select.poll()
            poller.register(self._channel, select.POLLIN)
            if poller.poll(timeout * 1000):
                with self._channel:
                    self._status = int(self._channel.recv(16))
        return self._status

    def wait(self, timeout):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self._command, timeout)
        return self._status

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _text_file():
    return tempfile.TemporaryFile("w+")


@pytest.fixture(scope="session")
def forks():
    if sys.platform != "linux":  # Elsewhere, system libraries do not survive a fork.
        yield subprocess
        return
    with closing(Forks()) as started:
        yield started
