"""The "test connection" button: one tiny request, made the way that a turn would make it."""

from dataclasses import replace

from agents.providers.retry import RetryPolicy, complete
from agents.providers.types import (
    Attempt,
    Deadlines,
    Endpoint,
    ModelError,
    Prompt,
    Retry,
    Text,
    ToolCall,
    ToolSpec,
    UserItem,
)
from signoff.text import shorten

DEADLINES = Deadlines(first_token_seconds=20, progress_seconds=10, total_seconds=30)
OUTPUT_TOKENS = 128

# The tool is there because some servers refuse every request that offers one.
PROMPT = Prompt(
    instructions="This is a test of the connection.",
    tools=[ToolSpec("get_time", "Tell the time.", {"type": "object", "properties": {}})],
    history=[UserItem("Say hello in one short sentence.")],
)
ONLY_A_CALL = "(The model answered with a tool call.)"
NO_WORDS = "(The model answered, without any words.)"


class _Unheard:
    def on_text(self, text: str) -> None:
        pass

    def on_reasoning(self, text: str) -> None:
        pass

    async def on_failure(self, attempt: Attempt, error: ModelError, retry: Retry | None) -> None:
        pass


async def probe(endpoint: Endpoint) -> str:
    """The model's words, or a ``ModelError``. It may reword the request, but never retries."""
    endpoint = replace(endpoint, deadlines=DEADLINES, max_output_tokens=OUTPUT_TOKENS)
    policy = RetryPolicy(retries=0, auth_waits_seconds=())
    reply = await complete([endpoint], PROMPT, _Unheard(), policy=policy)
    words = " ".join(part.text for part in reply.parts if isinstance(part, Text)).strip()
    called = any(isinstance(part, ToolCall) for part in reply.parts)
    return shorten(words or reply.refusal or (ONLY_A_CALL if called else NO_WORDS), 500)
