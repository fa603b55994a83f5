"""Whether bubblewrap can isolate a command here. Signoff runs without it, so this never fails."""

import shutil
import subprocess
from collections.abc import Iterator

from signoff.doctor.findings import Finding, note, ok, quote

_SECONDS = 5
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives")
_FLAGS = [
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session"),
    *("--clearenv", "--cap-drop", "ALL"),  # Started by root, it would keep its capabilities.
    *(word for path in _SYSTEM for word in ("--ro-bind-try", path, path)),
    *("--remount-ro", "/"),
]


def check_sandbox() -> Iterator[Finding]:
    program = shutil.which("bwrap")
    if program is None:
        yield note("sandbox", "bubblewrap is missing. Install the bubblewrap package to have one.")
    elif fault := _fault_of(program):
        mend = (
            "It needs version 0.8 or newer, and a kernel and container that allow user namespaces."
        )
        yield note("sandbox", f"bubblewrap does not work here ({fault}). {mend}")
    else:
        yield ok("sandbox", "bubblewrap works.")


def _fault_of(program: str) -> str:
    command = [program, *_FLAGS, "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no end within {_SECONDS} s"
    except OSError as error:
        return quote(error)
    return quote(done.stderr or f"exit status {done.returncode}") if done.returncode else ""
