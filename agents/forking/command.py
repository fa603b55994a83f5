from agents.commands.registry import Answer, Command, Invocation
from agents.forking.actions import Draft, draft_fork, store_fork
from agents.models import Session


def _draft(invocation: Invocation) -> Draft:
    source = Session.Source.WEB if invocation.from_page else Session.Source.API
    return draft_fork(invocation.member, invocation.session, source)


def _fork(invocation: Invocation) -> Answer:
    """On a page, the fork's transcript says where it comes from."""
    fork = store_fork(invocation.member, invocation.session, invocation.prepared)
    text = "" if invocation.from_page else "Forked. The original stays as it is."
    return Answer(text, session_id=fork.id)


FORK = Command("fork", "Go on in a copy of this session", _fork, prepare=_draft)
