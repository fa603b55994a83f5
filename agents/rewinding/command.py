"""``/rewind``: a page is shown the dialog. A program has its conversation rewound."""

from django.urls import reverse

from agents.commands.registry import Answer, Command, Invocation, mistyped
from agents.models import EventType, Turn
from agents.rewinding.actions import Wishes, rewind
from agents.rewinding.points import surviving_events
from agents.rewinding.previews import checked_point


def _rewind(invocation: Invocation) -> Answer:
    member, session, turn = invocation.member, invocation.session, _turn_meant(invocation)
    if invocation.from_page:
        checked_point(member, session, turn.id)
        return Answer(dialog=reverse("rewind_turn", args=[turn.id]))
    preview, _ = rewind(member, turn, Wishes())
    return Answer(
        f"Turns rewound: {len(preview.turn_ids)}. Files that stay changed: {len(preview.files)}. "
        f"Calls that cannot be undone: {len(preview.effect_ids)}."
    )


def _turn_meant(invocation: Invocation) -> Turn:
    count = invocation.argument or "1"
    if not (count.isdecimal() and len(count) < 7 and int(count)):
        raise mistyped("Say how many turns to go back, as in /rewind 2.")
    starts = surviving_events(invocation.session.id, EventType.TURN_STARTED).order_by("-seq")
    ids = list(filter(None, starts.values_list("turn_id", flat=True)[: int(count)]))
    if len(ids) < int(count):
        left = f"only {len(ids)} turn{'s' * (len(ids) > 1)}" if ids else "no turn"
        raise mistyped(f"This session has {left} to rewind.")
    return invocation.session.turns.get(id=ids[-1])


REWIND = Command("rewind", "Take back the last turn, or several", _rewind, arguments="[TURNS]")
