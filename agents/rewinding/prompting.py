"""What the first turn after a rewind inherits, so that it repeats nothing unawares."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from django.db.models import Q

from agents.kernel.change import Change
from agents.kernel.messages import Note
from agents.models import Event, EventType, Frame, Message, Turn
from agents.rewinding.effects import doubts_of, standing_effects
from agents.rewinding.points import surviving_events
from signoff.text import dump_json, shorten

KIND = "rewind"
CALLS_TOLD = 20
NOTES_RETOLD = 3
PATHS_TOLD = 50
ARGUMENT_CHARACTERS = 200

EFFECTS = (
    "The user rewound this conversation, and some turns are no longer shown to you. These calls "
    "were made in them, and were not undone. Do not repeat one unless the user wants it done "
    "again.\n{calls}"
)
CALL = "- {tool} {arguments}: {outcome}"
OF_ANOTHER = "(for another person)"
IN_DOUBT = "may or may not have taken effect"
EARLIER_CALLS = "- {count} earlier calls"
RESTORED = (
    "The user put these files back as they were before some of the changes above. Read them again "
    "before you rely on them: {paths}"
)
MORE_PATHS = " and {count} more"


def tell_of_rewinds(change: Change, frame: Frame, inputs: Sequence[Message]) -> Iterator[Note]:
    """It covers every rewind since the turn before, so a note that is rewound is written again."""
    if not frame.just_rewound:
        return
    turn = frame.turn
    assert turn is not None
    untold = change.session.turns.filter(Q(id=turn.id) | Q(origin=Turn.Origin.SHELL)).values("id")
    starts = surviving_events(frame.id, EventType.TURN_STARTED).exclude(turn_id__in=untold)
    after = starts.order_by("-seq").values_list("seq", flat=True).first() or 0
    events = change.session.events.filter(type=EventType.SESSION_REWOUND, seq__gt=after)
    rewinds = list(events.order_by("seq"))
    rewound = [UUID(id) for rewind in rewinds for id in rewind.data["turns"]]
    if doubts := doubts_of(rewound):
        change.update(turn, doubts=sorted({*doubts, *(turn.doubts or ())}))
    if turn.origin == Turn.Origin.SHELL:  # It asks no model, so all this is for the next turn too.
        return
    change.update(frame, just_rewound=False)
    own = [rewind for rewind in rewinds if rewind.data["by"] == turn.actor.username]
    parts = [
        *_copied_notes(turn, rewound),
        _effects(turn, rewound, doubts),
        _restored(own, rewound),
    ]
    if text := "\n\n".join(filter(None, parts)):
        yield Note(KIND, text)


def _copied_notes(turn: Turn, rewound: list[UUID]) -> list[str]:
    """A fork lacks the turns that its origin had rewound. These notes are all it knows of them."""
    copies = Turn.objects.filter(id__in=rewound, actor=turn.actor_id).exclude(copy_of=None)
    notes = Message.objects.filter(turn__in=copies, role=Message.Role.NOTE, kind=KIND)
    return list(notes.order_by("-position").values_list("text", flat=True)[:NOTES_RETOLD])[::-1]


def _effects(turn: Turn, rewound: list[UUID], doubts: list[str]) -> str:
    """Another person's arguments stay out, since their data can be erased and this note is not."""
    effects = standing_effects(rewound).select_related("turn")
    latest = list(effects.reverse()[:CALLS_TOLD])
    earlier = effects.count() - len(latest)
    lines = [EARLIER_CALLS.format(count=earlier)] if earlier else []
    for call in reversed(latest):
        arguments = shorten(dump_json(call.arguments), ARGUMENT_CHARACTERS)
        shown = arguments if call.turn.actor_id == turn.actor_id else OF_ANOTHER
        outcome = IN_DOUBT if str(call.id) in doubts else call.status
        lines.append(CALL.format(tool=call.tool, arguments=shown, outcome=outcome))
    return EFFECTS.format(calls="\n".join(lines)) if lines else ""


def _restored(own: list[Event], rewound: list[UUID]) -> str:
    """Only where the history still shows the changes that were taken back."""
    shown = [rewind.data for rewind in own if UUID(rewind.data["before_turn"]) not in rewound]
    paths = sorted({path for data in shown for path in data["restored"]})
    more = MORE_PATHS.format(count=len(paths) - PATHS_TOLD) if len(paths) > PATHS_TOLD else ""
    return RESTORED.format(paths=dump_json(paths[:PATHS_TOLD]) + more) if paths else ""
