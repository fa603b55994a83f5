"""What people do to sessions. Each action has committed by the time it returns."""

from agents.actions.messages import check_text, derive_title, post_message, withdraw_message
from agents.actions.sessions import (
    TITLE_CHARACTERS,
    rename_session,
    request_compaction,
    set_profile,
    start_session,
    switch_model,
)
from agents.actions.turns import (
    cancel_as_operator,
    cancel_task,
    cancel_turn,
    post_result,
    retry_turn,
)

__all__ = [
    "TITLE_CHARACTERS",
    "cancel_as_operator",
    "cancel_task",
    "cancel_turn",
    "check_text",
    "derive_title",
    "post_message",
    "post_result",
    "rename_session",
    "request_compaction",
    "retry_turn",
    "set_profile",
    "start_session",
    "switch_model",
    "withdraw_message",
]
