"""A reply while it streams in. Each wire format's decoder fills one."""

from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

from agents.providers.search import SearchLog
from agents.providers.sse import Event
from agents.providers.types import Listener, Reasoning, SearchStep, Stop, Text, ToolCall, Usage
from signoff.text import clean_json, clean_text, dump_json

Kind = Literal["text", "reasoning", "call", "refusal", "step"]

UNEXPLAINED_REFUSAL = "The provider's content filter stopped the answer and gave no reason."

# What an empty part counts towards the size of a reply, so that their number has a bound too.
_PART_CHARACTERS = 100
_MOST_TOKENS = 2**31 - 1


@dataclass(slots=True, eq=False)
class Part:
    kind: Kind
    pieces: list[str] = field(default_factory=list)
    id: str = ""
    name: str = ""
    opaque: dict[str, Any] | None = None


class Draft:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.usage: Usage | None = None
        # Set once the server has said why it stopped. Without it the reply is broken.
        self.stop: Stop | None = None
        # Whether the stream's very last event has come.
        self.closed = False
        # Characters of content. Only their growth is progress, so pings are not.
        self.written = 0
        # None unless the reply shows any sign of a search.
        self.searched: SearchLog | None = None
        self._unsent: list[tuple[Kind, str]] = []
        self._half_character: dict[Kind, str] = {}

    def read(self, event: Event) -> None:
        raise NotImplementedError

    @property
    def size(self) -> int:
        return self.written + _PART_CHARACTERS * len(self.parts)

    @property
    def search_log(self) -> SearchLog:
        self.searched = self.searched or SearchLog()
        return self.searched

    def open(self, kind: Kind) -> Part:
        self.parts.append(Part(kind))
        return self.parts[-1]

    def add(self, part: Part, piece: object) -> None:
        if piece is None or piece == "":
            return
        if not isinstance(piece, str):
            if part.kind not in ("call", "step"):
                raise TypeError(f"{part.kind} is not a string")
            # Some servers send the arguments as an object.
            piece = dump_json(piece) if piece else ""
        part.pieces.append(piece)
        self.written += len(piece)
        if piece and part.kind in ("text", "reasoning"):
            self._unsent.append((part.kind, piece))

    def identify(self, call: Part, id: object, name: object) -> None:
        """The first id and the first name stand. Empty ones are absent."""
        call.id = call.id or str(id or "")
        if name and not call.name:
            call.name = str(name)
            self.written += len(call.name)

    def close(self) -> None:
        self.closed = True
        self.stop = self.stop or Stop.DONE

    def tell(self, listener: Listener) -> None:
        """Pass on the text that came since the last time."""
        unsent, self._unsent = self._unsent, []
        for kind, pieces in groupby(unsent, itemgetter(0)):
            text = self._half_character.pop(kind, "") + "".join(map(itemgetter(1), pieces))
            # An emoji may be split between two deltas, as the halves of a surrogate pair.
            if "\ud800" <= text[-1] <= "\udbff":
                text, self._half_character[kind] = text[:-1], text[-1]
            if text:
                (listener.on_text if kind == "text" else listener.on_reasoning)(clean_text(text))

    def refusal(self) -> str:
        """The explanation if the reply is a refusal, or else ""."""
        pieces = (piece for part in self.parts if part.kind == "refusal" for piece in part.pieces)
        explanation = clean_text("".join(pieces)).strip()
        return explanation or (UNEXPLAINED_REFUSAL if self.stop is Stop.REFUSAL else "")

    def finished_parts(self) -> list[Text | Reasoning | ToolCall]:
        finished: list[Text | Reasoning | ToolCall] = []
        refused = bool(self.refusal())
        calls = [part for part in self.parts if part.kind == "call"]
        for part in self.parts:
            text, opaque = clean_text("".join(part.pieces)), clean_json(part.opaque)
            if part.kind == "text" and text:
                finished.append(Text(text, opaque))
            elif part.kind == "reasoning" and (text or opaque):
                finished.append(Reasoning(text, opaque))
            elif part.kind == "step" and opaque:
                finished.append(SearchStep("", opaque))
            elif part.kind == "call" and not refused:
                if not text.strip():
                    # Cut off before its first argument, it must not pass for a call without any.
                    if self.stop is Stop.LENGTH and part is calls[-1]:
                        continue
                    text = "{}"
                finished.append(ToolCall(clean_text(part.id), clean_text(part.name), text, opaque))
        return finished


def tokens(value: object) -> int | None:
    """A count from a server, if it can be one."""
    if isinstance(value, int | float) and 0 <= value <= _MOST_TOKENS:
        return int(value)
    return None


def usage_of(total: object, output: object, cached: object, written: object) -> Usage | None:
    input_tokens, output_tokens = tokens(total), tokens(output)
    # No prompt is empty, so a server that says 0 does not count.
    if not input_tokens or output_tokens is None:
        return None
    cached_tokens = min(tokens(cached) or 0, input_tokens)
    written_tokens = min(tokens(written) or 0, input_tokens - cached_tokens)
    return Usage(input_tokens, output_tokens, cached_tokens, written_tokens)
