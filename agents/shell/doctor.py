"""What ``signoff doctor`` says of the sandbox. Signoff runs without one, so this never fails."""

import os
from collections.abc import Iterator

from django.conf import settings

from agents.shell.sandbox import sandbox_fault
from signoff.doctor.findings import Finding, note, ok

_SWITCHED_OFF = (
    "It is switched off, so every command asks and then has the server's own rights. "
    "Unset SIGNOFF_SHELL_SANDBOX to use it."
)
_AS_ROOT = (
    "bubblewrap works, but the kernel does not limit root's processes, and commands can read "
    "root's files under /usr. Run Signoff as a user of its own."
)


def check_sandbox() -> Iterator[Finding]:
    if not settings.SHELL_SANDBOX:
        yield note("sandbox", _SWITCHED_OFF)
    elif fault := sandbox_fault():
        yield note("sandbox", f"{fault} Until then, the shell tool is off.")
    else:
        yield ok("sandbox", "bubblewrap works.") if os.getuid() else note("sandbox", _AS_ROOT)
