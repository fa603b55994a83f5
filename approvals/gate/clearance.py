"""Rules about reading a file also hold for the tools that would reveal it in passing."""

from collections.abc import Callable
from dataclasses import replace

from agents.kernel.change import Change
from agents.kernel.gate import Case
from agents.models import Call, Session, Turn
from agents.tools.base import Caller, Clearance
from agents.tools.files import read_file
from approvals.gate.facts import current_book, facts_of
from approvals.inbox.access import group_names
from approvals.models import Effect
from approvals.policy.book import book_of
from approvals.policy.matching import Facts
from approvals.policy.ruling import rule_on
from signoff.accounts.models import Member, Team

_CLEARANCES = {
    Effect.ALLOW: Clearance.CLEAR,
    Effect.ASK: Clearance.ASKS,
    Effect.DENY: Clearance.DENIED,
}


def clearance_of_call(change: Change, case: Case) -> Callable[[str], Clearance]:
    """What would happen if the call had named the path, or if ``read_file`` had.

    A call that is running has had its answer to the rules that asked about it.
    """
    book, facts = current_book(change), facts_of(change, case)
    running = case.call.status == Call.Status.RUNNING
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


def clearance_to_read(session: Session, member: Member) -> Callable[[str], Clearance]:
    """For a file that a person names in a message."""
    revision = Team.objects.values_list("revision", flat=True).get(id=session.team_id)
    book = book_of(session.team_id, revision)
    facts = Facts(
        tool=read_file,
        arguments={},
        agent_path=[session.agent.name],
        groups=group_names(member),
        origin=Turn.Origin.USER,
        profile=session.profile,
        untrusted=session.untrusted,
        caller=Caller(session.team_id, member.user_id, session.id),
    )
    return lambda path: _CLEARANCES[rule_on(book, replace(facts, arguments={"path": path})).effect]
