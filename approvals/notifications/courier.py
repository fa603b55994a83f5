"""A program that sends one notice through Apprise: a job on standard input, a report on output.

Apprise blocks, opens its own connections and reads answers of any size. In a process of its own it
can be killed at its deadline, and every address that it dials can be checked.
"""

import json
import logging
import os
import re
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from typing_extensions import TypedDict

from approvals.notifications.services import APPRISE_LOG, Unusable, open_service
from signoff.network.addresses import is_private

_MEMORY_BYTES = 1 << 30
# How the services report an HTTP status.
_STATUS = re.compile(r"error=(\d{3})\b")
_STARTS_A_PROGRAM = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system")


class Job(TypedDict):
    url: str
    trusted: bool
    title: str
    text: str
    markdown: str
    seconds: int


class Report(TypedDict):
    reason: str  # Empty if it was sent.
    final: bool


class _Guard:
    """An audit hook. It sees the address of the very connection, after any look-up or redirect."""

    refused = False

    def __call__(self, event: str, arguments: tuple[Any, ...]) -> None:
        dials = event in ("socket.connect", "socket.sendto")
        if event in _STARTS_A_PROGRAM or (dials and not _is_public(*arguments)):
            self.refused = True
            raise PermissionError


class _Statuses(logging.Handler):
    last: int | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if found := _STATUS.search(record.getMessage()):
            self.last = int(found[1])


def deliver(job: Job) -> Report:
    guard, statuses = _Guard(), _Statuses(logging.WARNING)
    try:
        service = open_service(job["url"], trusted=job["trusted"])
    except Unusable as why:
        return Report(reason=str(why), final=True)
    APPRISE_LOG.addHandler(statuses)
    if not job["trusted"]:
        sys.addaudithook(guard)
    if notify(service, job):
        return Report(reason="", final=True)
    if statuses.last:
        final = 300 <= statuses.last < 500 and statuses.last not in (408, 429)
        return Report(reason=f"The service answered with HTTP {statuses.last}.", final=final)
    if guard.refused:
        reason = "The URL leads to a private or local address, which only the operator may use."
        return Report(reason=reason, final=True)
    return Report(reason="The service could not be reached, or refused the notice.", final=False)


def notify(service: Any, job: Job) -> bool:
    # Apprise's own way from text to Markdown would put backslashes in the link.
    if service.resolve_format("text") == "markdown":
        body, body_format = job["markdown"], "markdown"
    else:
        body, body_format = job["text"], "text"
    return bool(service.notify(title=job["title"], body=body, body_format=body_format))


def _is_public(connection: socket.socket, address: Any) -> bool:
    try:
        socket.inet_pton(connection.family, address[0])
    except (OSError, TypeError, ValueError):  # A name or a path, which could lead anywhere.
        return False
    return not is_private(address[0])


def main() -> None:
    os.nice(10)  # Turns come first.
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    job: Job = json.load(sys.stdin)
    signal.alarm(job["seconds"])  # For when the parent dies, and so cannot kill this process.
    report, sys.stdout = sys.stdout, sys.stderr
    json.dump(deliver(job), report)


if __name__ == "__main__":
    main()
