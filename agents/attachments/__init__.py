"""Files that people attach to messages, and images that go to models."""

from typing import Any

from agents.tools.base import Caller


async def keep_image(context: Caller, data: bytes, name: str, path: str = "") -> dict[str, Any]:
    """Check and store a tool's image, and return its entry for ``Output.attachments``.

    If it had to be changed, the entry's ``notice`` says how, and both the user and the model are
    shown that. A ``ToolError`` names what is wrong with one that cannot be used. ``path`` is where
    it is in the workspace, if it is there.
    """
    from agents.attachments import keeping  # Django imports this package before it has models.

    return await keeping.keep_image(context, data, name, path)
