"""Rules about reading a file also hold for the tools that would reveal it in passing."""

from collections.abc import Callable
from dataclasses import replace

from agents.tools.base import Clearance
from agents.tools.files import read_file
from approvals.models import Effect
from approvals.policy.book import Book
from approvals.policy.matching import Facts
from approvals.policy.ruling import rule_on


def clearance_under(book: Book, facts: Facts, *, running: bool) -> Callable[[str], Clearance]:
    """What would happen if the call had named the path, or if ``read_file`` had.

    A call that is ``running`` has had its answer to the rules that asked about it.
    """
    answered = set(rule_on(book, facts).names) if running else set()

    def clearance(path: str) -> Clearance:
        reading = replace(facts, tool=read_file, arguments={"path": path})
        rulings = [rule_on(book, reading)]
        if facts.tool.read_only:
            rulings.append(
                rule_on(book, replace(facts, arguments=facts.arguments | {"path": path}))
            )
        if any(ruling.effect == Effect.DENY for ruling in rulings):
            return Clearance.DENIED
        asking = {name for r in rulings if r.effect == Effect.ASK for name in r.names}
        return Clearance.ASKS if asking - answered else Clearance.CLEAR

    return clearance
