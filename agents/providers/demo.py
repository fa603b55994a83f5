"""The scripted model of the guided demo. It runs in the process and says that it is a script."""

import asyncio
import re
import time
from decimal import Decimal

from agents.providers.types import (
    AnsweredCall,
    AssistantItem,
    Attempt,
    Endpoint,
    Listener,
    Prompt,
    Reply,
    Stop,
    Text,
    ToolCall,
    Usage,
    UserItem,
)
from signoff.text import dump_json, shorten

WORD_SECONDS = 0.025

TOOL = "write_file"
PATH = "demo-note.md"

INTRODUCTION = (
    "I am a **scripted demo**, not a language model, so I say the same whatever you write. "
    "Everything around me is real.\n\n"
    f"I will now ask to save your message in `{PATH}` in your workspace. Writing a file needs "
    "approval, so this turn will wait for you. You can close the page or restart the server "
    "meanwhile. Approve the call, or reject it with a note."
)
AGAIN = f"I am still the **scripted demo**. I will ask again to save your message in `{PATH}`."
WRITTEN = (
    f"The call went ahead, once, with exactly the arguments shown, and `{PATH}` is now in your "
    "workspace. Send another message and reject the call with a note to see the other path."
)
NOT_WRITTEN = (
    "The file was not written. This is what I was told, word for word:\n\n{quotation}\n\n"
    "A real model would read that and change course."
)
NO_TOOL = (
    "I am a **scripted demo**, not a language model. "
    f"Give my agent the `{TOOL}` tool and I will show you an approval."
)
NEXT_STEP = "To put a real agent to work, connect a model of your own."
NOTE = "# A note from the scripted demo\n\nYou wrote:\n\n{quotation}\n"


async def answer(endpoint: Endpoint, prompt: Prompt, listener: Listener) -> Reply:
    started = time.monotonic()
    text, call = _next_step(prompt)
    for word in re.findall(r"\s*\S+", text):
        listener.on_text(word)
        await asyncio.sleep(WORD_SECONDS)
    duration_ms = round((time.monotonic() - started) * 1000)
    attempt = Attempt(endpoint, duration_ms, 0, Usage(0, 0), Decimal(0))
    return Reply([Text(text), call] if call else [Text(text)], Stop.DONE, attempt)


def _next_step(prompt: Prompt) -> tuple[str, ToolCall | None]:
    last = prompt.history[-1] if prompt.history else UserItem("")
    if isinstance(last, AssistantItem):
        return _comment(last), None
    if all(tool.name != TOOL for tool in prompt.tools):
        return f"{NO_TOOL}\n\n{NEXT_STEP}", None
    spoke_before = any(isinstance(item, AssistantItem) for item in prompt.history)
    arguments = {"path": PATH, "content": NOTE.format(quotation=_quotation(last.text))}
    call = ToolCall(f"demo_{len(prompt.history)}", TOOL, dump_json(arguments))
    return AGAIN if spoke_before else INTRODUCTION, call


def _comment(last_round: AssistantItem) -> str:
    for part in last_round.parts:
        if isinstance(part, AnsweredCall):
            quotation = _quotation(part.result)
            comment = NOT_WRITTEN.format(quotation=quotation) if part.is_error else WRITTEN
            return f"{comment}\n\n{NEXT_STEP}"
    return NEXT_STEP


def _quotation(text: str) -> str:
    return "\n".join(f"> {line}" for line in shorten(text, 1000).splitlines())
