"""Commands and their answers as programs see them."""

from typing import NotRequired

from typing_extensions import TypedDict

from agents.commands.submitting import Submitted


class CommandAnswerData(TypedDict):
    name: str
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


def show_submitted(submitted: Submitted) -> AcceptedData:
    answer = submitted.answer
    turn = str(answer.turn_id) if answer.turn_id else None
    shown = AcceptedData(id=str(answer.message_id), turn=turn)
    if submitted.command:
        session = str(answer.session_id) if answer.session_id else None
        shown["command"] = CommandAnswerData(
            name=submitted.command, text=answer.text, session=session
        )
    return shown
