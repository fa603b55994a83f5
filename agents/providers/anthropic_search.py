"""Anthropic's web search, a server tool.

A search is two blocks of the assistant's, a use and a result, and neither may be sent back
without the other. The exception is a use in the very last round: the server paused there, or waits
for a tool's result first, and runs it if nothing else is said in between.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from agents.providers.draft import Draft, Part
from agents.providers.quirks import Quirk
from agents.providers.search import WEB_SEARCH
from agents.providers.sse import parse_json
from agents.providers.types import AssistantItem, Item, Prompt, SearchStep, Text

Block = dict[str, Any]

TOOL = {"type": "web_search_20250305", "name": WEB_SEARCH, "max_uses": 10}
USE, RESULT = "server_tool_use", "web_search_tool_result"

_GAP = "\n\n"
_CITATION = ("type", "url", "title", "cited_text", "encrypted_index")


class Searches:
    """Reads the blocks of a search into a draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def open(self, block: Block) -> Part:
        part = self._draft.open("step")
        if block["type"] == RESULT:
            part.opaque = {key: block[key] for key in ("type", "tool_use_id", "content")}
            self._read_results(block["content"])
        self._draft.identify(part, block.get("id"), block.get("name"))
        return part

    def close(self, part: Part) -> None:
        """A use that was cut off in its query stays without ``opaque``, and so is left out."""
        if part.opaque is None:
            with suppress(ValueError):
                given = parse_json(("".join(part.pieces) or "{}").encode(errors="replace"))
                self._draft.search_log.asked(given.get("query"))
                part.opaque = {"type": USE, "id": part.id, "name": part.name, "input": given}

    def set_apart(self, text: Part) -> None:
        """What is said after a search would otherwise run on from what was said before it."""
        before = self._draft.parts[:-1]
        for index in reversed(range(len(before))):
            if before[index].kind == "text":
                if any(part.kind == "step" for part in before[index:]):
                    self._draft.add(text, _GAP)
                    text.opaque = {"gap": True}
                return

    def cite(self, text: Part, citation: Block) -> None:
        if citation.get("type") == "web_search_result_location":
            self._draft.search_log.found(citation.get("url"), citation.get("title"), cited=True)
            text.opaque = text.opaque or {}
            text.opaque.setdefault("citations", []).append({k: citation.get(k) for k in _CITATION})
            self._draft.written += len(str(citation))

    def _read_results(self, content: Any) -> None:
        log = self._draft.search_log
        self._draft.written += len(str(content))
        if isinstance(content, dict):
            log.failed(content.get("error_code"))
            return
        for result in content:
            log.found(result.get("url"), result.get("title"))


def text_block(part: Text) -> Block:
    opaque = part.opaque or {}
    block = {"type": "text", "text": part.text.removeprefix(_GAP) if "gap" in opaque else part.text}
    return block | {"citations": opaque["citations"]} if "citations" in opaque else block


def pair_up(prompt: Prompt, identity: str, quirks: Quirk) -> tuple[Prompt, bool]:
    """The prompt without halves of searches, and whether its last round is still under way."""
    if Quirk.DROP_SIGNED in quirks or not prompt.history:
        return prompt, False
    steps = [_steps_in(item, identity) for item in prompt.history]
    whole: set[str] = set()
    for own, following in zip(steps, [*steps[1:], []], strict=True):
        whole |= _ids(own, USE) & _ids(own + following, RESULT)
    waiting = _ids(steps[-1], USE) - whole
    kept, urls = whole | waiting, set[str]()
    history = [
        _keeping(item, kept, urls) if isinstance(item, AssistantItem) and item.searched else item
        for item in prompt.history
    ]
    last = history[-1]
    ends_in_step = isinstance(last, AssistantItem) and any(
        isinstance(part, SearchStep) for part in last.parts[-1:]
    )
    return replace(prompt, history=history), bool(waiting or (steps[-1] and ends_in_step))


def _keeping(item: AssistantItem, ids: set[str], urls: set[str]) -> AssistantItem:
    """``urls`` gathers the results so far. A citation of any other would be refused."""
    parts = []
    for part in item.parts:
        if isinstance(part, SearchStep) and part.opaque:
            if _id_of(part.opaque) not in ids:
                continue
            if isinstance(content := part.opaque.get("content"), list):
                urls.update(result.get("url") for result in content)
        elif isinstance(part, Text) and part.opaque:
            citations = part.opaque.get("citations", ())
            if not all(citation["url"] in urls for citation in citations):
                part = Text(part.text)
        parts.append(part)
    return replace(item, parts=parts)


def _steps_in(item: Item, identity: str) -> list[Block]:
    if not (isinstance(item, AssistantItem) and item.searched and item.made_by == identity):
        return []
    return [part.opaque for part in item.parts if isinstance(part, SearchStep) and part.opaque]


def _ids(blocks: list[Block], kind: str) -> set[str]:
    return {_id_of(block) for block in blocks if block["type"] == kind}


def _id_of(block: Block) -> str:
    return str(block["id" if block["type"] == USE else "tool_use_id"])
