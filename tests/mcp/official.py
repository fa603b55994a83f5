"""A server built on the official library. As a script, it serves on standard input and output."""

import asyncio
import os
import socket
import threading
from contextlib import contextmanager
from io import BytesIO
from typing import Annotated, Literal

import mcp_types as types
import uvicorn
from mcp.server.mcpserver import Context, Elicit, Image, MCPServer, Resolve
from PIL import Image as Picture
from pydantic import BaseModel, Field


class Details(BaseModel):
    size: int = Field(title="Size", ge=1, le=5)
    colour: Literal["red", "green"] = "green"
    urgent: bool = False


def ask_for_details() -> Elicit[Details]:
    return Elicit("Which [one](https://a.example)?", Details)


def build():
    server = MCPServer("tracker", log_level="CRITICAL")
    server.listening = server._lowlevel_server.get_request_handler("subscriptions/listen").handler
    server.began, server.stopped = threading.Event(), threading.Event()

    @server.tool(annotations=types.ToolAnnotations(read_only_hint=True, idempotent_hint=True))
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def mixed() -> types.CallToolResult:
        png = BytesIO()
        Picture.new("RGB", (8, 8), "red").save(png, "PNG")
        note = types.TextResourceContents(uri="note://1", text="A note.")
        parts = [
            types.TextContent(text="Grüße"),
            Image(data=png.getvalue(), format="png").to_image_content(),
            types.ImageContent(data="AAAA", mime_type="image/png"),
            types.AudioContent(data="AAAA", mime_type="audio/wav"),
            types.EmbeddedResource(resource=note),
            types.ResourceLink(uri="note://2", name="Second"),
        ]
        return types.CallToolResult(content=parts, structured_content={"open": 3})

    @server.tool()
    def header(name: str, context: Context) -> str:
        return context.headers.get(name, "none")

    @server.tool()
    def environment() -> str:
        return " ".join(f"{name}={value}" for name, value in os.environ.items())

    @server.tool()
    async def work(context: Context) -> str:
        await context.report_progress(1, 4, "Reading")
        server.began.set()
        try:
            await asyncio.Event().wait()
        finally:
            server.stopped.set()

    @server.tool()
    def order(details: Annotated[Details, Resolve(ask_for_details)]) -> str:
        return details.model_dump_json()

    @server.tool()
    def sign_in() -> str:
        from mcp import UrlElicitationRequiredError

        page = {"message": "Sign in.", "url": "https://a.example", "elicitation_id": "1"}
        raise UrlElicitationRequiredError([types.ElicitRequestURLParams(**page)])

    @server.tool()
    async def grow(name: str, context: Context) -> str:
        server.add_tool(lambda: "New.", name=name)
        await context.notify_tools_changed()
        await context.session.send_tool_list_changed()
        return "Grown."

    @server.tool()
    async def end_subscriptions() -> str:
        server.listening.close()
        return "Ended."

    return server


@contextmanager
def serving():
    server = build()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(
            server.streamable_http_app(), log_config=None, ws="none", timeout_graceful_shutdown=1
        )
        web = uvicorn.Server(config)
        thread = threading.Thread(target=web.run, args=([listener],), daemon=True)
        thread.start()
        yield server
        web.should_exit = True
        thread.join()


if __name__ == "__main__":
    build().run()
