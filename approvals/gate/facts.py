"""What the rules are given, read from the kernel's transaction."""

from agents.kernel.change import Change
from agents.kernel.gate import Case
from agents.tools.base import Caller
from approvals.policy.book import Book, book_of
from approvals.policy.matching import Facts


def current_book(change: Change) -> Book:
    return book_of(change.session.team_id, change.locked.team_revision)


def facts_of(change: Change, case: Case) -> Facts:
    assert case.frame.turn is not None
    return Facts(
        tool=case.tool,
        arguments=case.call.arguments,
        agent_path=case.frame.agent_path,
        groups=case.groups,
        origin=case.frame.turn.origin,
        profile=change.session.profile,
        untrusted=change.session.untrusted,
        caller=Caller(change.session.team_id, case.frame.turn.actor_id, change.session.id),
        planning=change.session.planning,
        checks_goal=case.frame.checks_goal,
    )
