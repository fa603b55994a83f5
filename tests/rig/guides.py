"""Follows a page of the manual as its reader would, in one shell.

- A ``sh`` block is run, and must succeed.
- A ``text`` block is all that the block before it prints, at once or from a background job.
  ``…`` stands for anything.
- Any other block is a file, and its first line is a comment with its name.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.rig.servers import find_program, or_skip
from tests.rig.waiting import wait_for

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_FILE_NAME = re.compile(r"# (\w+\.\w+)\n")


def follow_guide(page, directory, environment, ports):
    """``ports`` maps the page's to free ones. Nothing else in it is changed."""
    text = re.sub(
        r"(?<=127\.0\.0\.1)(\W+)(\d+)", lambda m: f"{m[1]}{ports[m[2]]}", page.read_text()
    )
    with _Shell(directory, environment) as shell:
        for language, block in _BLOCK.findall(text):
            if language == "sh":
                shell.run(block)
            elif language == "text":
                shell.expect(block)
            else:
                (directory / _FILE_NAME.match(block)[1]).write_text(block)


class _Shell:
    def __init__(self, directory, environment):
        bash, *_ = (or_skip(find_program, name, name) for name in ("bash", "curl", "jq"))
        self._output, self._errors = directory / ".output", directory / ".errors"
        self._done = directory / ".done"
        self._seen, self._commands = 0, ""
        path = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        with self._output.open("ab") as output, self._errors.open("ab") as errors:
            self._bash = subprocess.Popen(
                [bash, "-euo", "pipefail"],
                cwd=directory,
                env=environment | {"PATH": path, "no_proxy": "*"},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        with suppress(ProcessLookupError):
            os.killpg(self._bash.pid, signal.SIGKILL)  # With its background jobs.
        self._bash.communicate()
        if error:
            error.add_note(f"{self._commands}\nIt printed:\n{self._printed()}")
            error.add_note(self._errors.read_text())

    def run(self, commands):
        self._seen, self._commands = len(self._output.read_text()), commands
        self._done.unlink(missing_ok=True)
        self._bash.stdin.write(f"{{\n{commands}}} < /dev/null\n: > '{self._done}'\n".encode())
        self._bash.stdin.flush()
        wait_for(lambda: self._done.exists() or self._bash.poll() is not None, timeout=100)
        assert self._done.exists(), "A command failed."

    def expect(self, shown):
        pattern = re.compile(re.escape(shown).replace("…", ".*"), re.DOTALL)
        wait_for(lambda: pattern.fullmatch(self._printed()), what=f"this output:\n{shown}")

    def _printed(self):
        return self._output.read_text()[self._seen :]
