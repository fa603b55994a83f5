"""What breaks no promise, but should not have happened either."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from benchmarks.chaos.record import Record


def find_trouble(record: Record, logs: dict[str, str], violations: list[str]) -> Counter[str]:
    trouble = Counter(_failures(record))
    trouble.update(f"invalid request to the model: {text[:100]}" for text in violations)
    for name, log in logs.items():
        trouble.update(f"traceback in {name}, {error}" for error in _exceptions(log))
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


def _exceptions(log: str) -> Iterator[str]:
    for line in log.splitlines():
        if line.startswith("Traceback (most recent call last)"):
            yield "printed by Python"
        # Some lines are plain text, and a kill may have cut one short.
        with suppress(ValueError):
            if line.startswith("{") and "traceback" in (entry := json.loads(line)):
                yield f"{entry['logger']}: {entry['error'].partition(':')[0]}"
