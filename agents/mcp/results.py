"""A call's result, as text and images for the model."""

import base64
from contextlib import suppress
from typing import Any

from agents.attachments.keeping import keep_image
from agents.mcp import texts
from agents.mcp.credentials import redact
from agents.mcp.models import Link
from agents.tools.base import Caller, Output, ToolError, within_limit
from signoff.text import decode_text, dump_json_quickly, load_json, shorten

MOST_IMAGES = 8
MOST_PARTS = 10_000
_NOTICES_SHOWN = 3


async def read_result(link: Link, caller: Caller, result: dict[str, Any]) -> Output:
    """Raises ``ToolError`` if the server says that the call failed."""
    failed, parts = bool(result.get("isError")), result.get("content", [])
    reader = _Reader(caller, link.server.name, room=0 if failed else MOST_IMAGES)
    pieces = [await reader.read(part) for part in parts[:MOST_PARTS]]
    if len(parts) > MOST_PARTS:
        pieces.append(reader.leave_out("The rest", f"a result may have {MOST_PARTS:,} parts."))
    structured = result.get("structuredContent")
    if structured is not None and not _repeats(structured, pieces):
        pieces.append(dump_json_quickly(structured))
    text = within_limit(redact(link, "\n\n".join(filter(None, pieces)))) or texts.NO_CONTENT
    if failed:
        raise ToolError(text)
    return Output(text, reader.images, list(dict.fromkeys(reader.notices))[:_NOTICES_SHOWN])


def _repeats(structured: Any, pieces: list[str]) -> bool:
    """Servers usually send both forms, and some wrap a lone value as ``result``."""
    values: list[Any] = []
    for piece in pieces:
        values.append(piece)
        with suppress(ValueError):
            values[-1] = load_json(piece)
    said = [*pieces, pieces, *values, values]
    is_wrapped = isinstance(structured, dict) and list(structured) == ["result"]
    return structured in said or (is_wrapped and structured["result"] in said)


class _Reader:
    def __init__(self, caller: Caller, server: str, room: int) -> None:
        self.images: list[dict[str, Any]] = []
        self.notices: list[str] = []
        self._caller, self._server, self._room = caller, server, room

    async def read(self, part: dict[str, Any]) -> str:
        match part:
            case {"type": "text", "text": str(text)}:
                return text
            case {"type": "image", "data": str(data)}:
                return await self._image(data)
            case {"type": "resource", "resource": {"uri": uri, "text": text}}:
                return f"Resource {uri}:\n{text}"
            case {"type": "resource", "resource": {"uri": uri, "blob": blob} as resource}:
                return f"Resource {uri}:\n{await self._blob(blob, resource.get('mimeType', ''))}"
            case {"type": "resource_link", "uri": uri}:
                about = (part.get(key) for key in ("name", "mimeType", "description"))
                return f"Link to the resource {uri} ({'; '.join(filter(None, about))})"
        return self.leave_out("Audio", "models are given only text and images.")

    def leave_out(self, what: str, reason: str) -> str:
        self.notices.append(f"{what} from the MCP server {self._server} was left out: {reason}")
        return texts.LEFT_OUT.format(what=what, reason=reason)

    async def _blob(self, data: str, media_type: str) -> str:
        kind = media_type.partition(";")[0].strip().lower()
        if kind.startswith("text/") or kind.endswith(("json", "xml", "yaml")):
            with suppress(ValueError):
                return decode_text(base64.b64decode(data))
        elif kind.startswith("image/"):
            return await self._image(data)
        what = f"A file ({shorten(kind, 100) or 'of no stated type'})"
        return self.leave_out(what, "it is neither readable text nor an image.")

    async def _image(self, data: str) -> str:
        if not self._room:
            return self.leave_out(
                "An image", f"only {MOST_IMAGES} are taken, and none of an error."
            )
        self._room -= 1
        number = len(self.images) + 1
        try:
            content = base64.b64decode(data.rpartition("base64,")[2])
            self.images.append(await keep_image(self._caller, content, f"{self._server}-{number}"))
        except ValueError:
            return self.leave_out("An image", "its data is not base 64.")
        except ToolError as error:
            return self.leave_out("An image", str(error))
        return texts.IMAGE.format(number=number)
