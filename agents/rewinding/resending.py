"""Edit and resend, and regenerate: a rewind and the turn's message again, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agents.access import require_part
from agents.actions import check_text
from agents.attachments.enclosing import enclose
from agents.commands.submitting import Submitted, runs_something, submit
from agents.extras.declarations import Declaration
from agents.models import Turn
from agents.rewinding.actions import Wishes, carry_out
from agents.rewinding.previews import preview_rewind
from signoff.accounts.models import Member
from signoff.errors import Conflict, Forbidden, Invalid
from signoff.text import clean_text

_TYPED = (Turn.Origin.USER, Turn.Origin.SHELL)


class Unconfirmed(Conflict):
    def __init__(self) -> None:
        detail = (
            "This would rewind later turns, or could repeat what this one did. Make a dry run of "
            "the rewind, and send its digest."
        )
        super().__init__("unconfirmed", detail, field="digest")


@dataclass(frozen=True)
class Original:
    """All that a person wrote in a turn, steering included, as one message."""

    text: str
    attachments: list[dict[str, Any]]
    # Whether it ran a skill or a line for the shell.
    was_command: bool


def original_of(member: Member, turn: Turn) -> Original:
    require_part(member, turn.session)
    if turn.actor_id != member.user_id:
        detail = f"Only {turn.actor.display_name}, whose turn it was, can send it again."
        raise Forbidden("not_yours", detail)
    written = list(turn.messages.filter(author=member.user_id).order_by("position"))
    if turn.origin not in _TYPED or turn.continues or not written:
        raise Conflict("not_resendable", "This turn did not start with a message of yours.")
    files = {file["id"]: file for message in written for file in message.attachments or ()}
    text = "\n\n".join(message.text for message in written if message.text)
    return Original(text, list(files.values()), was_command=bool(written[0].kind))


def resend(
    member: Member,
    turn: Turn,
    wishes: Wishes,
    *,
    text: str | None = None,
    attachment_ids: Sequence[str] | None = None,
    verbatim: bool = False,
) -> Submitted:
    """What is not given is as it was. So are the turn's schema, context and tools."""
    original, preview = original_of(member, turn), preview_rewind(member, turn)
    if preview.needs_warning and not wishes.digest:
        raise Unconfirmed
    text = original.text if text is None else text
    verbatim = verbatim or _stays_text(member, original, text)
    if attachment_ids is None:
        attachment_ids = [file["id"] for file in original.attachments]
    check_text(clean_text(text), may_be_empty=bool(attachment_ids))
    final_text, files = enclose(member, clean_text(text), attachment_ids)

    def send(_: object) -> Submitted:
        submitted = submit(
            member,
            turn.session,
            final_text,
            verbatim=verbatim,
            edit_of="" if turn.origin == Turn.Origin.SHELL else original.text,
            attachment_ids=[str(file.id) for file in files],
            output_schema=turn.output_schema,
            context=turn.context,
            tools=[Declaration(**tool) for tool in turn.caller_tools or ()],
        )
        if submitted.command and not submitted.answer.turn_id:
            detail = f"text: /{submitted.command} cannot take the place of a message."
            raise Invalid("invalid_command", detail, field="text")
        return submitted

    return carry_out(member, preview, wishes, then=send)


def _stays_text(member: Member, original: Original, text: str) -> bool:
    """Words that were sent verbatim do not become a command by an edit further on."""
    if original.was_command or text == original.text:
        return not original.was_command
    begins_alike = text.split(maxsplit=1)[:1] == original.text.split(maxsplit=1)[:1]
    return begins_alike and runs_something(member, original.text.partition("\n\n")[0])
