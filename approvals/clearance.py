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

    def under(hypothesis: Facts) -> Clearance:
        ruling = rule_on(book, hypothesis)
        if ruling.effect == Effect.DENY:
            return Clearance.DENIED
        asks = ruling.effect == Effect.ASK and not answered.issuperset(ruling.names)
        return Clearance.ASKS if asks else Clearance.CLEAR

    def clearance(path: str) -> Clearance:
        named = replace(facts, arguments=facts.arguments | {"path": path})
        if facts.tool.read_only and under(named) != Clearance.CLEAR:
            return Clearance.DENIED
        return under(replace(facts, tool=read_file, arguments={"path": path}))

    return clearance
