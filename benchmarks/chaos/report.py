"""A run in a few lines."""

import os
import platform
from collections import Counter
from collections.abc import Iterable
from importlib.metadata import version

from benchmarks.chaos.run import Options, Result

EXAMPLES_PER_KIND = 3


def write_report(options: Options, result: Result) -> str:
    record = result.record
    fence = ", without the fence" if options.without_fence else ""
    inputs = [sent for session in record.sessions for sent in session.inputs]
    logs = [log for session in record.sessions for log in session.logs]
    silences = [session.silence_seconds for session in record.sessions]
    calls = record.rows("calls")
    children = [frame for frame in record.rows("frames") if frame["depth"]]
    packages = {name: version(name) for name in ("Signoff", "Django", "Daphne", "Celery")}
    versions = {"Python": platform.python_version(), **packages, **result.versions}
    lines = {
        "run": f"{options.shape}, seed {options.seed}{fence}, {result.seconds:.0f} s "
        f"on {os.cpu_count()} cores",
        "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
        "turns": _tally(turn["outcome"] or "not ended" for turn in record.rows("turns")),
        "faults": _tally(result.faults.elements()),
        "inputs": _tally(sent.kind for sent in inputs),
        "in doubt": f"{sum(not (i.acknowledged or i.refused) for i in inputs):,} inputs",
        "sub-agents": _tally(f"at depth {frame['depth']}" for frame in children),
        "tasks": _tally(task["outcome"] or "not ended" for task in record.rows("tasks")),
        "approvals": _tally(approval["status"] for approval in record.rows("approvals")),
        "summaries": f"{len(record.rows('summaries')):,}",
        "effects": _tally(effect["tool"] for effect in record.effects),
        "unknown": _tally(call["tool"] for call in calls if call["status"] == "unknown"),
        "events": f"{sum(len(log.stored) for log in logs):,} heard by {len(logs):,} clients "
        f"over {sum(len(log.connections) for log in logs):,} connections",
        "silence": f"at most {max(silences, default=0):.0f} s in a session with work to do",
        "trouble": _itemise(f"{count} x {what}" for what, count in result.trouble.most_common()),
        "findings": _itemise(_examples(result)),
    }
    return "\n".join(f"{name:<12}{text}" for name, text in lines.items())


def _tally(items: Iterable[str]) -> str:
    counts = Counter(items)
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return f"{counts.total():,}: {parts}" if counts else "0"


def _itemise(lines: Iterable[str]) -> str:
    return f"\n{'':<12}".join(lines) or "none"


def _examples(result: Result) -> Iterable[str]:
    for kind, count in Counter(finding.kind for finding in result.findings).most_common():
        yield f"{count} x {kind}"
        details = [finding.detail for finding in result.findings if finding.kind == kind]
        yield from (f"  {detail}" for detail in details[:EXAMPLES_PER_KIND])
