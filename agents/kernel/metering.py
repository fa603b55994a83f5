"""Storing what each request to a model used."""

from uuid import UUID

from agents.context.cache import explain_miss
from agents.kernel.change import Change
from agents.kernel.gate import Spender, gate
from agents.kernel.state import FrameState
from agents.kernel.window import is_undercounted
from agents.models import EventType, Frame, ModelCall
from agents.providers.types import Attempt, ModelError, Retry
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


def open_draft(
    change: Change, frame: Frame, model: str, tokens: int, in_seconds: float = 0
) -> None:
    """So that a cancel or a recovery can tell that a request was under way."""
    asked_at = change.now.timestamp() + in_seconds
    # ``since`` comes first: ``sql.save_drafts`` looks for it there.
    draft = {"since": change.session.last_seq, "model": model, "asked_at": asked_at}
    change.update(frame, draft=draft | {"tokens": tokens, "text": "", "reasoning": ""})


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


def record_failure(
    change: Change, state: FrameState, call: ModelCall, error: ModelError, retry: Retry | None
) -> bool:
    """False if the retry must not be made: the frame has ended, or the gate now objects."""
    if not store_once(change, state.spender, call) or not state.is_running:
        return state.is_running and state.frame.draft is not None
    if error.context_window:
        state.setup.learned_windows[call.model] = error.context_window
    change.update(state.frame, draft=None)
    if retry is None:
        return True
    model = retry.endpoint.name
    report_retry(change, state.frame, error.code, error.message, model, retry.in_seconds)
    if gate().objection(change, state.spender):
        return False
    open_draft(change, state.frame, model, call.estimated_tokens, retry.in_seconds)
    return True


def report_retry(
    change: Change, frame: Frame, code: str, message: str, model: str, in_seconds: float
) -> None:
    """Clients throw away the text that they have of the frame's answer."""
    data = {"code": code, "message": message, "model": model, "in_seconds": round(in_seconds, 3)}
    change.report(EventType.MODEL_RETRYING, frame, data)


def _was_cut(call: ModelCall) -> bool:
    return call.estimated_tokens >= _SIZE_TO_COMPARE and is_undercounted(call)
