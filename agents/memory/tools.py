"""Each runs in the transaction that records its call, so a crash neither loses nor repeats it."""

from dataclasses import replace
from typing import Any

from django.conf import settings
from pydantic import Field

from agents.context.rendering import RESULT_SHARE
from agents.kernel.builtins.base import Scope, kernel_tool
from agents.memory import actions
from agents.memory.access import access_note, search_notes, visible_notes
from agents.memory.models import Note
from agents.memory.prompting import present
from agents.tools.base import Arguments, Caller, Preview, ToolError, parse_arguments
from agents.tools.files import failing_the_call
from signoff.accounts.models import Member
from signoff.errors import NotFound

RECALLED_NOTES = 10

SAVED = "Saved as note {id}."
KNOWN = "Note {id} already says this."
FORGOTTEN = "Deleted. {note}"
NOTHING = "No note matches. Try other words."
TOO_LONG = "Notes match, but they are too long for this model's window."
SAY_SHARED = "This note is shared with the team. To delete it for everyone, set shared to true."
SHORT_LIVED = "This session is short-lived, so it neither reads nor writes notes. Go on without."
CHANGED = "The note has changed since its deletion was approved. Recall it again."


class Remember(Arguments):
    text: str = Field(min_length=1, max_length=actions.NOTE_CHARACTERS)
    shared: bool = Field(False, description="Let the whole team and its agents read it.")


class Recall(Arguments):
    query: str = Field(description="Keywords. Empty for the newest notes.", max_length=1000)


class Forget(Arguments):
    id: str = Field(description="The note's id.", max_length=100)
    shared: bool = Field(False, description="Must be true if the note is shared.")


@kernel_tool
def remember(scope: Scope, arguments: Remember) -> str:
    """Save one lasting fact or preference for later sessions, worded so that it stands alone and
    can be found by its keywords. It is private to the user unless shared. Never save a secret."""
    caller = _caller(scope)
    note = Note(
        team_id=caller.team_id,
        author_id=caller.user_id,
        agent=scope.frame.agent_path[-1],
        untrusted=scope.change.session.untrusted,
        **arguments.model_dump(),
    )
    with failing_the_call():
        note, is_new = actions.store_note(note)
    return (SAVED if is_new else KNOWN).format(id=note.id)


@kernel_tool
def recall(scope: Scope, arguments: Recall) -> str:
    """Search the user's notes and the team's, from earlier sessions. The best match comes first."""
    caller = _caller(scope)
    if arguments.query.strip():
        notes = search_notes(caller.team_id, caller.user_id, arguments.query, RECALLED_NOTES)
    else:
        notes = list(visible_notes(caller.team_id, caller.user_id).order_by("-id")[:RECALLED_NOTES])
    tokens = min(scope.context_window * RESULT_SHARE, settings.LIMITS.result_characters / 4)
    return present(scope.change, notes, tokens) or (TOO_LONG if notes else NOTHING)


@kernel_tool
def forget(scope: Scope, arguments: Forget) -> str:
    """Delete a note that is wrong or no longer wanted. To correct one, remember its successor."""
    note = _to_forget(_caller(scope), arguments)
    if scope.call.basis not in ("", str(note.version)):
        raise ToolError(CHANGED)
    Note.objects.filter(id=note.id).delete()
    return FORGOTTEN.format(note=present(scope.change, [note], float("inf")))


def _show_loss(caller: Caller, arguments: dict[str, Any]) -> Preview:
    note = _to_forget(caller, parse_arguments(Forget, arguments))
    lines = note.text.split("\n")
    head = f"@@ -1,{len(lines)} +0,0 @@\n"
    return Preview(head + "".join(f"-{line}\n" for line in lines), str(note.version))


def _to_forget(caller: Caller, arguments: Forget) -> Note:
    with failing_the_call():
        member = Member.objects.filter(team=caller.team_id, user=caller.user_id).first()
        if member is None:
            raise NotFound("note")
        note = actions.claim_note(member, access_note(member, arguments.id))
    # The gate has judged the call by its arguments alone.
    if note.shared and not arguments.shared:
        raise ToolError(SAY_SHARED)
    return note


def _caller(scope: Scope) -> Caller:
    if scope.change.session.expires_at:
        raise ToolError(SHORT_LIVED)
    return scope.caller


def _is_private(arguments: dict[str, Any]) -> bool:
    return not arguments.get("shared")


TOOLS = (
    replace(remember, harmless=_is_private, read_only=False, parallel=False),
    recall,
    replace(forget, harmless=_is_private, read_only=False, parallel=False, preview=_show_loss),
)
