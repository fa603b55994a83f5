"""What a command is. ``settings.COMMANDS`` names those that exist."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils.module_loading import import_string

from agents import actions
from agents.attachments.models import Attachment
from agents.commands.mentions import attach
from agents.models import Agent, Session
from agents.skills.prompting import kind_of
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.errors import Invalid


@dataclass(frozen=True, slots=True)
class Answer:
    # Plain text, which only the sender sees.
    text: str = ""
    # The message that it stored, and the turn that it started, joined or stopped.
    message_id: UUID | None = None
    turn_id: UUID | None = None
    # The session in which its sender goes on, if that is another one.
    session_id: UUID | None = None
    # The address of a partial whose root is a ``<dialog>``. The page fetches and opens it.
    dialog: str = ""
    # Terms with their descriptions, as a table under the text.
    facts: Sequence[tuple[str, str]] = ()

    @property
    def in_words(self) -> str:
        width = max((len(term) for term, _ in self.facts), default=0)
        return "\n".join([self.text, *(f"{term:{width}}  {said}" for term, said in self.facts)])


@dataclass(frozen=True)
class Invocation:
    member: Member
    # What follows the name, without the space around it.
    argument: str
    # Returns the session. On the start page it starts one.
    find_session: Callable[[], Session]
    is_first_message: bool = False
    # False over the API, where no dialog can open.
    from_page: bool = False
    # What came with the text, as arguments for ``post_message``.
    enclosures: Mapping[str, Any] = field(default_factory=dict)
    # The text of the message that this one replaces, if it is an edit.
    edit_of: str = ""
    # The files that the argument names as ``@path``.
    mentioned: Sequence[Attachment] = ()
    # What the command's ``prepare`` returned.
    prepared: Any = None

    @cached_property
    def session(self) -> Session:
        return self.find_session()

    @property
    def used_session(self) -> Session | None:
        return vars(self).get("session")

    def send(self, text: str, **options: Any) -> Answer:
        """Post a message, with the attachments and options that came with the command."""
        member, options = self.member, {**self.enclosures, **options}
        if self.mentioned:
            named = attach(member, self.session, self.mentioned)
            options["attachment_ids"] = [*options.get("attachment_ids", ()), *named]
        kind = kind_of(member.team_id, member.user_id, text)
        accepted = actions.post_message(member, self.session, text, kind=kind, **options)
        return Answer(message_id=accepted.message_id, turn_id=accepted.turn_id)


@dataclass(frozen=True, slots=True)
class Choice:
    value: str
    summary: str = ""


@dataclass(frozen=True, slots=True)
class Command:
    """``run`` calls the action that the same route or button calls, which checks permissions.

    It runs in one transaction. If it raises a ``Problem``, nothing is kept, not even a new session.
    """

    name: str
    summary: str
    run: Callable[[Invocation], Answer]
    # As help shows them, such as "[NAME]". A command without any refuses whatever follows it.
    arguments: str = ""
    # What the composer offers for the argument.
    choices: Callable[[Agent], Sequence[Choice]] | None = None
    scope: Scope = Scope.WRITE
    on_start_page: bool = False
    # Whether it passes its argument on through ``Invocation.send``. Only then may it have files.
    sends_message: bool = False
    # Slow work that stores nothing. It goes before the transaction, so that no lock waits for it.
    prepare: Callable[[Invocation], object] | None = None

    @property
    def word(self) -> str:
        return self.name if self.name == "!" else f"/{self.name}"


def mistyped(detail: str) -> Invalid:
    """For an argument that makes no sense. The page keeps the text in its box."""
    return Invalid("invalid_command", f"text: {detail}", field="text")


@cache
def commands() -> dict[str, Command]:
    listed: list[Command] = [import_string(name) for name in settings.COMMANDS]
    return {command.name: command for command in sorted(listed, key=lambda c: c.name)}
