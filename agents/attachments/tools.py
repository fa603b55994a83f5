"""The tool ``generate_image``, for a team that names a model for it."""

import re
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from pydantic import Field

from agents.attachments.keeping import keep_image, set_path
from agents.checkpoints.keeping import save_kept
from agents.endpoints import endpoints_for_job
from agents.json_schemas import Schema
from agents.models import Job
from agents.providers.drawing import Drawing, draw
from agents.providers.types import Api, Endpoint, ModelError
from agents.tools.base import (
    Arguments,
    BilledError,
    Output,
    OutsideTool,
    ToolContext,
    ToolError,
    parse_arguments,
    schema_of,
)
from agents.workspaces.places import workspace_of
from signoff.db import threads
from signoff.errors import Problem

GENERATE_IMAGE = "generate_image"
FOLDER = "images"

_DESCRIPTION = "Generate an image. It is saved in the workspace and shown to the user."
_SAVED = "The image is saved as {path}, and the user has been shown it."
_NOT_SAVED = "The user has been shown the image, but it is not in the workspace. {cause}"
_SUFFIXES = {b"\xff\xd8": "jpg", b"RI": "webp", b"GI": "gif"}


class Generate(Arguments):
    prompt: str = Field(min_length=1, max_length=32_000, description="What it should show.")
    name: str = Field("image", max_length=100, description="For the file, without an extension.")
    size: str | None = Field(
        None, pattern=r"^([0-9]{2,4}x[0-9]{2,4}|auto)$", description="Such as 1536x1024."
    )


def image_tools(team_id: UUID) -> list[OutsideTool]:
    compatible = (Api.OPENAI_CHAT, Api.OPENAI_RESPONSES)
    named = endpoints_for_job(team_id, Job.Name.GENERATE_IMAGES)
    if not (endpoints := [endpoint for endpoint in named if endpoint.api in compatible]):
        return []
    tool = OutsideTool(
        name=GENERATE_IMAGE,
        description=_DESCRIPTION,
        schema=Schema(schema_of(Generate)),
        parallel=True,
        at_once=4,
        spends=True,
        target=" ".join(endpoint.identity for endpoint in endpoints),
        # Each request has its own deadline, which leaves time to record that it was made.
        timeout_seconds=sum(e.deadlines.first_token_seconds for e in endpoints) + 60,
        run=partial(_generate, endpoints),
    )
    return [tool]


async def _generate(
    endpoints: list[Endpoint], context: ToolContext, given: dict[str, Any]
) -> Output:
    arguments = parse_arguments(Generate, given)
    drawing = await _draw(endpoints, arguments)
    attempts = [drawing.attempt]
    if drawing.trouble:
        raise BilledError(f"{drawing.trouble} The request may be billed.", attempts)
    stem = re.sub(r"(?i)\.(png|jpe?g|webp|gif)$", "", arguments.name.strip()) or "image"
    name = f"{stem}.{_SUFFIXES.get(drawing.data[:2], 'png')}"
    try:
        attachment = await keep_image(context, drawing.data, name)
    except ToolError as error:
        raise BilledError(str(error), attempts) from None
    try:
        workspace = await threads.read(workspace_of, context.team_id, context.user_id)
        path = await save_kept(context, workspace, FOLDER, name, drawing.data)
    except Problem as problem:
        text = _NOT_SAVED.format(cause=problem.detail)
        return Output(text, [attachment], [problem.detail], attempts)
    return Output(_SAVED.format(path=path), [await set_path(attachment, path)], attempts=attempts)


async def _draw(endpoints: list[Endpoint], arguments: Generate) -> Drawing:
    for endpoint in endpoints[:-1]:
        with suppress(ModelError):
            return await draw(endpoint, arguments.prompt, arguments.size)
    try:
        return await draw(endpoints[-1], arguments.prompt, arguments.size)
    except ModelError as error:
        raise ToolError(error.message) from None
