"""A team's HTTP tools."""

import os
from functools import partial
from typing import Any
from uuid import UUID

import aiohttp
from django.conf import settings

from agents.json_schemas import StoredSchema
from agents.models import HttpTool
from agents.tools.base import OutcomeUnknown, OutsideTool, ToolContext, ToolError
from signoff.network import outbound
from signoff.text import decode_text, dump_json

# A gateway answers so when the service behind it took the request and then fell silent.
_LOST_BEHIND_GATEWAY = (502, 504)
_CUT = "\n[The response was longer than {limit:,} bytes. The rest was not read.]"


def http_tools(team_id: UUID) -> list[OutsideTool]:
    return [http_tool(row) for row in HttpTool.objects.filter(team=team_id).order_by("name")]


def http_tool(row: HttpTool) -> OutsideTool:
    return OutsideTool(
        name=row.name,
        description=row.description,
        schema=StoredSchema(row.parameters),
        repeatable=row.repeatable,
        parallel=row.parallel,
        read_only=row.read_only,
        untrusted=row.untrusted,
        target=row.url,
        timeout_seconds=row.timeout_seconds,
        run=partial(_post, row),
    )


async def _post(row: HttpTool, context: ToolContext, arguments: dict[str, Any]) -> str:
    token = _token_of(row)
    headers = {"Content-Type": "application/json", "Idempotency-Key": context.idempotency_key}
    headers[outbound.AGENT_HEADER] = "1"
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if not row.repeatable:
        # A kept connection may be closed just as it is used again. That looks like a lost answer.
        headers["Connection"] = "close"
    client = outbound.client(allow_private=row.allow_private)
    # Errors of the client are not quoted: they hold the URL, which may hold a secret.
    try:
        async with client.post(
            row.url, data=dump_json(arguments).encode(), headers=headers, allow_redirects=False
        ) as response:
            text = await _read_text(response)
    except outbound.PrivateAddress as error:
        raise ToolError(f"Nothing was sent. {error}") from None
    except (aiohttp.ClientConnectorError, aiohttp.InvalidURL):
        raise ToolError("The tool's server could not be reached. Nothing was sent.") from None
    except aiohttp.ClientError:
        raise OutcomeUnknown("The connection was lost before the tool had answered.") from None
    if token:
        text = text.replace(token, "[redacted]")
    if response.status < 300:
        return text
    failure = OutcomeUnknown if response.status in _LOST_BEHIND_GATEWAY else ToolError
    raise failure(f"The tool answered HTTP {response.status}. {text}".strip())


def _token_of(row: HttpTool) -> str:
    if not row.bearer_token_env:
        return row.bearer_token
    if token := os.environ.get(row.bearer_token_env, "").strip():
        return token
    raise ToolError(f"Nothing was sent: the operator has not set {row.bearer_token_env}.")


async def _read_text(response: aiohttp.ClientResponse) -> str:
    limit = settings.LIMITS.result_bytes
    body, is_cut = await outbound.read_up_to(response, limit)
    return decode_text(body, response.charset) + (_CUT.format(limit=limit) if is_cut else "")
