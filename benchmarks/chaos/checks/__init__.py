"""The checker. It sees a ``Record`` and nothing else: no database, no log, no list of faults."""

from typing import NamedTuple

from benchmarks.chaos.checks import effects, events, inputs, receipts, turns
from benchmarks.chaos.record import Record

SESSION_CHECKS = (
    *inputs.CHECKS,
    *turns.CHECKS,
    *events.CHECKS,
    effects.check_consent,
    receipts.check_receipts,
)


class Finding(NamedTuple):
    kind: str
    detail: str


def check(record: Record) -> list[Finding]:
    findings = [Finding("input lost", f"session {id} is gone") for id in record.missing]
    for session in record.sessions:
        for check_session in SESSION_CHECKS:
            found = check_session(session)
            findings += [Finding(kind, f"{text} (session {session.id})") for kind, text in found]
    return findings + [Finding(*found) for found in effects.check_effects(record)]
