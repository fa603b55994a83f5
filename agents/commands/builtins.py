"""The commands that belong to no other feature."""

from agents import actions
from agents.commands.registry import Answer, Command, Invocation


def _compact(invocation: Invocation) -> Answer:
    actions.request_compaction(invocation.member, invocation.session)
    return Answer("The history will be summarised, if there is enough of it.")


COMPACT = Command("compact", "Summarise the history, to make room", _compact)
