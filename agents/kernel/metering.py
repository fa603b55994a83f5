"""Storing what each request to a model used."""

from uuid import UUID

from agents.context.cache import explain_miss
from agents.kernel.change import Change
from agents.kernel.gate import Spender, gate
from agents.kernel.state import FrameState
from agents.kernel.window import is_undercounted
from agents.models import Frame, ModelCall
from agents.providers.types import Attempt, ModelError
from signoff.db.rows import make

# Below this size, a provider's count and our estimate may differ widely for no bad reason.
_SIZE_TO_COMPARE = 3000


def model_call(
    frame: Frame, turn_id: UUID | None, attempt: Attempt, error: ModelError | None = None
) -> ModelCall:
    usage = attempt.usage
    return make(
        ModelCall,
        session_id=frame.session_id,
        turn_id=turn_id,
        frame_id=frame.id,
        model=attempt.endpoint.name,
        input_tokens=usage.input_tokens if usage else None,
        output_tokens=usage.output_tokens if usage else None,
        cached_tokens=usage.cached_tokens if usage else None,
        searches=usage.searches if usage else 0,
        cost=attempt.cost,
        first_token_ms=attempt.first_token_ms,
        duration_ms=attempt.duration_ms,
        error=error.code if error else "",
        billable=not error or usage is not None or attempt.first_token_ms is not None,
    )


def store_once(change: Change, spender: Spender, call: ModelCall) -> bool:
    """False if an earlier run of this transaction has stored it."""
    if change.is_retry and ModelCall.objects.filter(id=call.id).exists():
        return False
    change.insert(call)
    gate().charge(change, spender, call)
    return True


def meter_reply(change: Change, state: FrameState, call: ModelCall) -> bool:
    previous = state.window.last_call
    call.cache_miss = explain_miss(previous, call)
    if not store_once(change, state.spender, call):
        return False
    state.window.last_call = call
    # Models count images too differently for the comparison to say anything.
    comparable = not state.window.rendering.has_images
    if comparable and _was_cut(call) and not (previous and _was_cut(previous)):
        message = (
            f"{call.model} read {call.input_tokens:,} tokens of about {call.estimated_tokens:,}. "
            "Its server may be dropping the rest: make the model's context_window and the "
            "server's context length agree."
        )
        change.notify(state.frame, "prompt_truncated", message)
    return True


def _was_cut(call: ModelCall) -> bool:
    return call.estimated_tokens >= _SIZE_TO_COMPARE and is_undercounted(call)
