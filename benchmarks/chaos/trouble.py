"""What breaks no promise, but should not have happened either."""

import re
from collections import Counter
from collections.abc import Iterator

from benchmarks.chaos.record import Record

_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?:[ \t].*\n)+([\w.]+)")
_CHAINED = re.compile(r"(?:exception occurred|following exception):\n\nTraceback")


def find_trouble(record: Record, logs: dict[str, str], violations: list[str]) -> Counter[str]:
    trouble = Counter(_failures(record))
    trouble.update(f"invalid request to the model: {text[:100]}" for text in violations)
    for name, log in logs.items():
        trouble.update(f"traceback in {name}: {error}" for error in _exceptions(log))
    return trouble


def _failures(record: Record) -> Iterator[str]:
    for name in ("turns", "frames"):
        for row in record.rows(name):
            if row["outcome"] not in (None, "completed", "cancelled"):
                code = row["error"]["code"] if row.get("error") else row["outcome"]
                yield f"{name[:-1]} ended as {code}"
    for session in record.sessions:
        for sent in session.inputs:
            if sent.status and sent.status >= 500 and sent.status != 503:
                yield f"{sent.kind} answered with status {sent.status}"


def _exceptions(log: str) -> list[str]:
    """The first of each chain. A structured log has its line breaks escaped."""
    return _TRACEBACK.findall(_CHAINED.sub("", log.replace("\\n", "\n")))
