from agents.commands.registry import Answer, Command, Invocation
from agents.forking.actions import fork_session
from agents.models import Session


def _fork(invocation: Invocation) -> Answer:
    """On a page, the fork's transcript says where it comes from."""
    source = Session.Source.WEB if invocation.from_page else Session.Source.API
    fork = fork_session(invocation.member, invocation.session, source=source)
    text = "" if invocation.from_page else "Forked. The original stays as it is."
    return Answer(text, session_id=fork.id)


FORK = Command("fork", "Go on in a copy of this session", _fork)
