"""What a fork's first turn is told and inherits, so that it repeats nothing unawares."""

from collections import Counter
from collections.abc import Iterator, Sequence
from uuid import UUID

from agents.forking.choosing import Choice
from agents.kernel.change import Change
from agents.kernel.messages import Note
from agents.models import Frame, Message, Turn
from agents.rewinding.effects import doubts_of, standing_effects

MOST_DOUBTS = 100
TOOLS_TOLD = 20

FORKED = "This session was forked from another at this point. {facts}"
TASKS = "No background task came along, so wait for none that was started above."
OTHERS = "Files that other people's turns mention are in their workspaces, and not in this one."
EFFECTS = (
    "The other session went on to make these calls, which were not undone: {calls}. Do not repeat "
    "one unless the user wants it done again."
)


def note_for(choice: Choice, user_id: UUID) -> str:
    """It quotes nobody, so an erasure has nothing to take out of it."""
    if _is_untold(choice) and not choice.left_behind:
        return str(choice.origin.fork["note"])
    tools = Counter(standing_effects(choice.left_behind).values_list("tool", flat=True))
    calls = ", ".join(f"{count} to {tool}" for tool, count in tools.most_common(TOOLS_TOLD))
    facts = [
        TASKS if choice.origin.tasks.filter(turn__in=choice.turns).exists() else "",
        OTHERS if set(choice.turns.values()) - {user_id} else "",
        EFFECTS.format(calls=calls) if calls else "",
    ]
    return FORKED.format(facts=" ".join(filter(None, facts))) if any(facts) else ""


def doubts_for(choice: Choice) -> list[str]:
    """Calls that may have run, and of which the fork's history says nothing."""
    doubts = set(doubts_of(choice.left_behind))
    if _is_untold(choice):
        doubts.update(choice.origin.fork["doubts"])
    return sorted(doubts)[-MOST_DOUBTS:]


def _is_untold(choice: Choice) -> bool:
    """Whether the origin is a fork too, and no copied turn has been given the origin's own note."""
    own_turns = Turn.objects.filter(id__in=choice.turns, copy_of=None)
    return bool(choice.origin.fork) and not own_turns.exclude(origin=Turn.Origin.SHELL).exists()


def tell_of_fork(change: Change, frame: Frame, inputs: Sequence[Message]) -> Iterator[Note]:
    """If that first turn is rewound, or is a typed line that asks no model, the next is told."""
    assert frame.turn is not None
    if not (inputs and (fork := change.session.fork)) or frame.turn.origin == Turn.Origin.SHELL:
        return
    earlier = frame.messages.filter(position__lt=inputs[0].position, rewound=False)
    earlier = earlier.exclude(turn__origin=Turn.Origin.SHELL)
    if list(earlier.order_by("-position").values_list("turn__copy_of", flat=True)[:1]) == [None]:
        return
    if fork["doubts"]:
        change.update(frame.turn, doubts=sorted({*fork["doubts"], *(frame.turn.doubts or ())}))
    if fork["note"]:
        yield Note("fork", fork["note"])
