"""The one way in for what a person typed. Any other text goes to ``post_message`` as it is."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction

from agents import actions
from agents.access import require_may_act, require_part
from agents.attachments.enclosing import enclose
from agents.commands.lines import LINE
from agents.commands.mentions import find_files
from agents.commands.parsing import read_line, read_mentions, read_slash
from agents.commands.registry import Answer, Command, Invocation, commands, mistyped
from agents.models import Session
from agents.sending.keys import send_once
from agents.sending.models import Sending
from agents.skills.prompting import kind_of
from signoff.accounts.models import Member
from signoff.ids import new_id
from signoff.text import clean_text

_MESSAGE = Command(
    name="",
    summary="Send the text",
    run=lambda invocation: invocation.send(invocation.argument),
    arguments="TEXT",
    on_start_page=True,
    sends_message=True,
)
_WORDS = ("text", "facts", "dialog")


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
    edit_of: str = "",
    **enclosures: Any,
) -> Submitted:
    """``enclosures`` are for ``post_message``. Sent again under its ``key``, nothing runs again."""
    if verbatim or not _may_mean_more(text):
        accepted = actions.post_message(member, session, text, key=key, **enclosures)
        return Submitted(Answer(message_id=accepted.message_id, turn_id=accepted.turn_id))
    invocation = Invocation(
        member, text, lambda: session, from_page=from_page, enclosures=enclosures, edit_of=edit_of
    )
    return _once(invocation, key, session.id)


def submit_first(
    member: Member, agent: str, text: str, *, profile: str, model: str, key: str, **enclosures: Any
) -> Submitted:
    """From the start page. What is refused, or needs no session, leaves none behind."""
    require_may_act(member)
    start = partial(actions.start_session, member, agent, profile=profile, model=model)
    invocation = Invocation(
        member, text, start, is_first_message=True, from_page=True, enclosures=enclosures
    )
    return _once(invocation, key, agent, profile, model)


def runs_something(member: Member, text: str) -> bool:
    """Whether it is a command, a line or a skill, unless it is sent verbatim."""
    is_message = _interpret(text)[0] is _MESSAGE
    return not is_message or bool(kind_of(member.team_id, member.user_id, text))


def _may_mean_more(text: str) -> bool:
    """False for nearly every message, which then costs no query and no look at a file."""
    return bool(read_slash(text) or read_line(text) or any(read_mentions(text)))


def _once(typed: Invocation, key: str, *place: UUID | str) -> Submitted:
    """Run it at most once for ``key`` and ``place``. Its argument is still the whole text."""

    def send(sending: Sending) -> None:
        command, argument = _interpret(typed.argument)
        invocation = replace(typed, argument=argument)
        _check(command, invocation)
        if command.sends_message:
            invocation = _with_files(invocation)
        if command.prepare:
            invocation = replace(invocation, prepared=command.prepare(invocation))
        with transaction.atomic():
            _keep(sending, command, invocation, command.run(invocation))

    sent = send_once(typed.member, key, (*place, typed.argument, typed.enclosures), send)
    kept = sent.answer
    session_id = UUID(kept["session"]) if kept["session"] else None
    words = {name: kept[name] for name in _WORDS}
    answer = Answer(
        message_id=sent.message_id, turn_id=sent.turn_id, session_id=session_id, **words
    )
    return Submitted(answer, kept["command"])


def _interpret(text: str) -> tuple[Command, str]:
    """A command goes before a skill of its name. What names neither is a message."""
    text = clean_text(text)
    actions.check_text(text, may_be_empty=True)
    if line := read_line(text):
        return LINE, line
    if (slash := read_slash(text)) and (command := commands().get(slash.name)):
        return command, slash.argument
    return _MESSAGE, text


def _check(command: Command, invocation: Invocation) -> None:
    invocation.member.require_scope(command.scope)
    if invocation.is_first_message and not command.on_start_page:
        raise mistyped(f"{command.word} works in a session. Send a message to start one.")
    if command.sends_message and not invocation.is_first_message:
        require_part(invocation.member, invocation.session)
    if invocation.argument and not command.arguments:
        raise mistyped(f"{command.word} takes nothing after its name.")
    enclosed = (value for name, value in invocation.enclosures.items() if name != "steer")
    if not command.sends_message and any(enclosed):
        raise mistyped(f"{command.word} takes no attachments, context, tools or schema.")


def _with_files(invocation: Invocation) -> Invocation:
    """Files are read and written here, so that no transaction waits for them."""
    member, ids = invocation.member, invocation.enclosures.get("attachment_ids", ())
    text, files = enclose(member, invocation.argument, ids)
    enclosures = {**invocation.enclosures, "attachment_ids": [str(file.id) for file in files]}
    paths = {file.path for file in files}
    found = find_files(member, text, invocation.edit_of)
    mentioned = [file for file in found if file.path not in paths]
    return replace(invocation, argument=text, enclosures=enclosures, mentioned=mentioned)


def _keep(sending: Sending, command: Command, invocation: Invocation, answer: Answer) -> None:
    """What touched no session, such as ``/help``, may as well run again."""
    session = invocation.used_session
    started = session.id if session and invocation.is_first_message else None
    goes_to = answer.session_id or started
    sending.message_id, sending.turn_id = answer.message_id or new_id(), answer.turn_id
    sending.answer = {name: getattr(answer, name) for name in _WORDS}
    sending.answer |= {"command": command.name, "session": goes_to and str(goes_to)}
    if sending.key and session:
        sending.session = session
        sending.save()
