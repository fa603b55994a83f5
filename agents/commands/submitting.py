"""The one way in for what a person typed. Any other text goes to ``post_message`` as it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from agents import actions
from agents.access import require_may_act
from agents.attachments.enclosing import enclose
from agents.commands.parsing import read_slash
from agents.commands.registry import Answer, Command, Invocation, commands, mistyped
from agents.models import Session
from agents.sending.keys import send_once
from agents.sending.models import Sending
from signoff.accounts.models import Member
from signoff.ids import new_id
from signoff.text import clean_text


@dataclass(frozen=True, slots=True)
class Submitted:
    answer: Answer
    # The name of the command that ran, if one did.
    command: str = ""


def submit(
    member: Member,
    session: Session,
    text: str,
    *,
    key: str = "",
    verbatim: bool = False,
    from_page: bool = False,
    **enclosures: Any,
) -> Submitted:
    """``enclosures`` are for ``post_message``. Sent again under its ``key``, nothing runs again."""
    if verbatim or not read_slash(text):
        accepted = actions.post_message(member, session, text, key=key, **enclosures)
        return Submitted(Answer(message_id=accepted.message_id, turn_id=accepted.turn_id))
    invocation = Invocation(member, text, lambda: session, False, from_page, enclosures)
    return _once(invocation, key, session.id)


def submit_first(
    member: Member, agent: str, text: str, *, profile: str, model: str, key: str, **enclosures: Any
) -> Submitted:
    """From the start page. What is refused, or needs no session, leaves none behind."""
    require_may_act(member)
    start = partial(actions.start_session, member, agent, profile=profile, model=model)
    return _once(
        Invocation(member, text, start, True, True, enclosures), key, agent, profile, model
    )


def _once(typed: Invocation, key: str, *place: UUID | str) -> Submitted:
    def send(sending: Sending) -> None:
        name, run, invocation = _interpret(typed)
        with transaction.atomic():
            answer = run(invocation)
            _keep(sending, name, invocation, answer)

    sent = send_once(typed.member, key, (*place, typed.argument, typed.enclosures), send)
    kept = sent.answer
    session_id = UUID(kept["session"]) if kept["session"] else None
    answer = Answer(kept["text"], sent.message_id, sent.turn_id, session_id, kept["dialog"])
    return Submitted(answer, kept["command"])


def _interpret(typed: Invocation) -> tuple[str, Callable[[Invocation], Answer], Invocation]:
    text = clean_text(typed.argument)
    actions.check_text(text, may_be_empty=True)
    slash = read_slash(text)
    if slash and (command := commands().get(slash.name)):
        invocation = replace(typed, argument=slash.argument)
        _check(command, invocation)
        return (
            command.name,
            command.run,
            _enclose(invocation) if command.sends_message else invocation,
        )
    return "", lambda message: message.send(message.argument), _enclose(typed)


def _check(command: Command, invocation: Invocation) -> None:
    invocation.member.require_scope(command.scope)
    if invocation.is_first_message and not command.on_start_page:
        raise mistyped(f"/{command.name} works in a session. Send a message to start one.")
    if invocation.argument and not command.arguments:
        raise mistyped(f"/{command.name} takes nothing after its name.")
    if not command.sends_message and _has_enclosures(invocation):
        raise mistyped(f"/{command.name} takes no attachments, context, tools or schema.")


def _has_enclosures(invocation: Invocation) -> bool:
    return any(value for name, value in invocation.enclosures.items() if name != "steer")


def _enclose(invocation: Invocation) -> Invocation:
    """Files are read and written here, so that no transaction waits for them."""
    ids = invocation.enclosures.get("attachment_ids", ())
    text, files = enclose(invocation.member, invocation.argument, ids)
    enclosures = {**invocation.enclosures, "attachment_ids": [str(file.id) for file in files]}
    return replace(invocation, argument=text, enclosures=enclosures)


def _keep(sending: Sending, command: str, invocation: Invocation, answer: Answer) -> None:
    """What touched no session, such as ``/help`` on the start page, may as well run again."""
    session = invocation.used_session
    started = session.id if session and invocation.is_first_message else None
    goes_to = answer.session_id or started
    sending.message_id, sending.turn_id = answer.message_id or new_id(), answer.turn_id
    sending.answer = {
        "command": command,
        "text": answer.text,
        "session": goes_to and str(goes_to),
        "dialog": answer.dialog,
    }
    if sending.key and session:
        sending.session = session
        sending.save()
