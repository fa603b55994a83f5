import os
import pty
import select
import signal
import subprocess
import termios
from contextlib import ExitStack, suppress
from functools import partial

import pytest

from tests.rig.site import SIGNOFF
from tests.rig.waiting import wait_for


class Terminal:
    """``signoff`` on a pseudo-terminal."""

    def __init__(self, arguments, environment):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        # A suite that runs in the background ignores SIGINT, and would pass that on.
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        self.process = subprocess.Popen(
            [SIGNOFF, *arguments], env=environment, preexec_fn=heed_ctrl_c, **streams
        )
        os.close(theirs)
        self.shown, self._read_to = b"", 0

    def sees(self, text):
        """After what it was last asked to see."""

        def found():
            with suppress(OSError):  # The program has ended.
                while select.select([self._ours], [], [], 0)[0]:
                    self.shown += os.read(self._ours, 65536)
            return text.encode() in self.shown[self._read_to :]

        try:
            wait_for(found, 40)
        except AssertionError:
            raise AssertionError(f"No {text!r} in:\n{self.shown.decode()}") from None
        self._read_to = self.shown.index(text.encode(), self._read_to) + len(text.encode())

    def type(self, text):
        os.write(self._ours, text.encode())

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


@pytest.fixture
def team(new_remote):
    """Its commands run as the owner, on a machine that has no data of its own."""
    team = new_remote("embedded")
    team.configure()
    return team


@pytest.fixture
def environment(team, tmp_path):
    yield team.site.environment | {
        "SIGNOFF_DATA_DIR": str(tmp_path / "none"),
        "SIGNOFF_URL": team.site.url,
        "SIGNOFF_TOKEN": team.accounts["owner"].token,
        "NO_PROXY": "127.0.0.1",
        "TERM": "dumb",
    }
    assert not (tmp_path / "none").exists()


@pytest.fixture
def run(forks, environment, tmp_path):
    def run(*arguments, input="", **changes):
        options = {"input": input, "capture_output": True, "text": True, "timeout": 60}
        return forks.run([SIGNOFF, *arguments], env=environment | changes, cwd=tmp_path, **options)

    return run


@pytest.fixture
def terminal(environment):
    def start(*arguments):
        started = Terminal(arguments, environment)
        cleanup.callback(started.close)
        return started

    with ExitStack() as cleanup:
        yield start
