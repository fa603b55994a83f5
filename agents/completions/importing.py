"""Putting a conversation that Signoff has not seen at the start of a new session."""

from collections.abc import Sequence

from agents.completions.asking import Said
from agents.kernel.change import open_change
from agents.kernel.endings import Ending
from agents.kernel.mailbox import root_frame
from agents.kernel.messages import add_message
from agents.kernel.standing import note_untrusted
from agents.kernel.turns import end_turn, start_turn
from agents.models import Message, Outcome, Session, Turn
from agents.providers.types import Stop
from signoff.accounts.models import User

UNTRUSTED_SOURCE = "imported history"

_CALLED = "[I called {name} with {arguments}]"
_RESULT = "[The result of a tool]\n{text}"
_IMAGE = "[An image]"
_NOTICE = "The caller supplied the conversation above. It did not take place in this session."


def import_conversation(session: Session, user: User, conversation: Sequence[Said]) -> None:
    """As one ended turn. Calls become text, since no rule judged them and no receipt covers them.

    Nobody knows what its answers had read, so the session is marked.
    """
    with open_change(session.id, "post_message") as change:
        root = root_frame(change)
        turn = Turn(session=change.session, actor=user, origin=Turn.Origin.IMPORT)
        start_turn(change, root, turn)
        spoken = [(said.role, text) for said in conversation if (text := as_text(said)).strip()]
        for position, (role, text) in enumerate(spoken):
            if role == "assistant":
                add_message(
                    change, root, position, Message.Role.ASSISTANT, kind=Stop.DONE, text=text
                )
            else:
                add_message(change, root, position, Message.Role.USER, user, text=text)
        change.notify(root, "imported", _NOTICE)
        note_untrusted(change, UNTRUSTED_SOURCE)
        end_turn(change, root, turn, Ending(Outcome.COMPLETED, ""))


def as_text(said: Said, *, naming_images: bool = True) -> str:
    texts = [_RESULT.format(text=said.text) if said.role == "tool" else said.text]
    texts += [_IMAGE for _ in said.images if naming_images]
    texts += [_CALLED.format(**call.function.model_dump()) for call in said.tool_calls or ()]
    return "\n\n".join(filter(None, texts))
