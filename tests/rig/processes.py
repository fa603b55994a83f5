"""Child processes with a log, and the ports that they listen on."""

import contextlib
import os
import random
import signal
import socket
import subprocess

from tests.rig.waiting import wait_for


def free_port():
    """A port below the ephemeral range, so that no client takes it while its server restarts."""
    for port in random.SystemRandom().sample(range(15_000, 32_000), 100):
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise OSError("No free port on the loopback interface.")


class Process:
    """A command that can be started again and again. All its runs share one log file."""

    def __init__(self, command, log_path, *, starter=subprocess, **options):
        self.command = [str(part) for part in command]
        self.log_path = log_path
        self._starter = starter
        self._options = options
        self._child = None
        self._run_offset = 0

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def start(self):
        assert not self.running, f"{self.command} is running already"
        self._run_offset = len(self.log)
        with self.log_path.open("ab") as log:
            self._child = self._starter.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._options,
            )

    def wait_for_line(self, text, timeout=60):
        """Wait until the current run has printed ``text``."""

        def printed():
            running, output = self.running, self.log[self._run_offset :]
            assert running or text in output, f"{self.command} exited:\n{output}"
            return text in output

        wait_for(printed, timeout, what=f"{text!r} in {self.log_path}")

    def send(self, number):
        self._child.send_signal(number)

    def wait(self, timeout=30):
        return self._child.wait(timeout)

    def kill(self):
        if self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.wait()

    def stop(self, number=signal.SIGTERM, timeout=30):
        """Ask the process to end, and return its exit status."""
        if self._child is None:
            return None
        self.send(signal.SIGCONT)
        self.send(number)
        try:
            return self.wait(timeout)
        finally:
            self.kill()
