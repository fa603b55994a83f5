"""Putting a conversation that Signoff has not seen at the start of a new session."""

from collections.abc import Mapping

from agents.completions.asking import Asking, Invocation, Said
from agents.kernel.change import open_change
from agents.kernel.endings import Ending
from agents.kernel.mailbox import root_frame
from agents.kernel.messages import add_message
from agents.kernel.session_updates import note_untrusted
from agents.kernel.turns import end_turn, start_turn
from agents.models import Message, Outcome, Session, Turn
from agents.providers.types import Stop
from signoff.accounts.models import User

UNTRUSTED_SOURCE = "imported history"

# A call is told with its result. In an answer, a model would copy the words instead of calling.
_RESULT = "[The result of {call}]\n{text}"
_OPENING = "[The conversation begins]"
_IMAGE = "[An image]"
_NOTICE = "The caller supplied the conversation above. It did not take place in this session."


def import_conversation(session: Session, user: User, asking: Asking) -> None:
    """As one ended turn. Calls become text, since no rule judged them and no receipt covers them.

    Nobody knows what its answers had read, so the session is marked.
    """
    texts = ((said.role, as_text(said, asking.calls)) for said in asking.earlier)
    spoken = [(role, text) for role, text in texts if text.strip()]
    if spoken and spoken[0][0] == "assistant":  # A greeting. Some providers refuse it as a start.
        spoken.insert(0, ("user", _OPENING))
    with open_change(session.id, "post_message") as change:
        root = root_frame(change)
        turn = Turn(session=change.session, actor=user, origin=Turn.Origin.IMPORT)
        start_turn(change, root, turn)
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


def as_text(
    said: Said, calls: Mapping[str | None, Invocation], *, naming_images: bool = True
) -> str:
    text = said.text
    if said.role == "tool":
        call = calls.get(said.tool_call_id)
        text = _RESULT.format(call=f"{call.name} {call.arguments}" if call else "a tool", text=text)
    images = [_IMAGE for _ in said.images if naming_images]
    return "\n\n".join(filter(None, [text, *images]))
