"""Commands and their answers as programs see them."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from agents.commands.catalogue import Offer
from agents.commands.submitting import Submitted


class CommandData(TypedDict):
    name: str
    """What to type after the slash."""
    kind: Literal["command", "skill"]
    summary: str
    arguments: str
    """As help shows them, such as `[NAME]`."""


class CommandAnswerData(TypedDict):
    name: str
    """Such as `model`, or `!` for a command line."""
    text: str
    """For the sender. It may be empty."""
    session: str | None
    """The session to go on in, if the command made one."""


class AcceptedData(TypedDict):
    id: str
    """The message's. After a command that stores none, it names nothing."""
    turn: str | None
    """The turn that will read it. Null only after a command that concerns no turn."""
    command: NotRequired[CommandAnswerData]
    """Only if the text was a command."""


def show_offer(offer: Offer) -> CommandData:
    return CommandData(
        name=offer.name, kind=offer.kind, summary=offer.summary, arguments=offer.arguments
    )


def show_submitted(submitted: Submitted) -> AcceptedData:
    answer = submitted.answer
    turn = str(answer.turn_id) if answer.turn_id else None
    shown = AcceptedData(id=str(answer.message_id), turn=turn)
    if submitted.command:
        session = str(answer.session_id) if answer.session_id else None
        shown["command"] = CommandAnswerData(
            name=submitted.command, text=answer.in_words, session=session
        )
    return shown
