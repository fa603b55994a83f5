"""The ``mcp_servers`` section of the team file."""

import re
import shlex
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from agents.mcp.layout import SERVERS
from agents.mcp.models import Server
from agents.mcp.naming import SEPARATOR
from agents.mcp.tools import TRAITS, is_meant
from agents.models.history import CALLER_PREFIX
from signoff.network.outbound import AGENT_HEADER
from signoff.teamfile.destinations import (
    PRIVATE_HINT,
    PRIVATE_TITLE,
    SECRET_HINT,
    VARIABLE_HINT,
    Destinations,
)
from signoff.teamfile.faults import Fault, Faulty, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import Entry, Secret
from signoff.teamfile.values import ONE_OR_MANY, Address, Duration, Name, Text, Variable

NAME_CHARACTERS = 24
LONGEST_QUESTION_SECONDS = 1800
# No two underscores in a row and none at the end, so that a tool's name tells its server.
_NAME = re.compile(r"[A-Za-z](_?[A-Za-z0-9-])*")
_HEADER = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_TAKEN_HEADER = re.compile(
    rf"host|connection|upgrade|te|expect|(accept|content-|transfer-|mcp-).*|{AGENT_HEADER}", re.I
)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OF_A_COMMAND = ("command", "env", "pass_env")
_OF_AN_ADDRESS = ("token", "token_env", "per_user")

Tools = Annotated[list[Annotated[Text, Field(max_length=200)]], ONE_OR_MANY]


def _words(command: Any) -> Any:
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        raise Faulty("A quote is not closed. Write the command as a list of words.") from None


class ServerEntry(Entry):
    name: Name = Field(description="Its tools are called NAME__TOOL.")
    url: Address = Field("", title="Address", description="Of a Streamable HTTP endpoint.")
    allow_private: bool | None = Field(None, title=PRIVATE_TITLE, description=PRIVATE_HINT)
    header: str = Field(
        "Authorization", description="Carries the token. In Authorization, it follows Bearer."
    )
    token: Secret = Field(None, title="The team's token", description=SECRET_HINT)
    token_env: Variable = Field("", title="Variable with the token", description=VARIABLE_HINT)
    per_user: bool = Field(
        False,
        title="Each person uses a token of their own",
        description="They enter it under Connections. Changing the address removes them all.",
    )
    command: Annotated[list[Text], BeforeValidator(_words)] = Field(
        [], description="The program and its arguments, one on each line. It is not sandboxed."
    )
    env: dict[str, Text] = Field(
        {}, title="Environment", description="Names and values, as JSON. Not for secrets."
    )
    pass_env: Annotated[list[Variable], ONE_OR_MANY] = Field(
        [], title="Variables to pass on", description="Of Signoff's own, one on each line."
    )
    untrusted: bool = Field(
        False,
        title="Returns untrusted content",
        description="Such as mail or tickets. Rules can be stricter once a session has read it.",
    )
    read_only: Tools = Field(
        [], title="Change nothing", description="They may run under the read-only profile."
    )
    repeatable: Tools = Field(
        [], title="Safe to repeat", description="After a crash, a call may run again."
    )
    parallel: Tools = Field([], title="May run beside other calls")
    handshake: bool = Field(
        False,
        title="Skip the current protocol revision",
        description="For a server that hangs or exits when it is asked in the new way.",
    )
    timeout: Duration = Field(120, title="Longest call")
    connect_timeout: Duration = Field(30, title="Longest time to connect")
    question_timeout: Duration = Field(300, title="Longest wait for a person's answer")

    @field_validator("name")
    @classmethod
    def _starts_a_tools_name(cls, name: str) -> str:
        if len(name) > NAME_CHARACTERS or not _NAME.fullmatch(name):
            raise Faulty(
                f"{quoted(name)} cannot start a tool's name. Use up to {NAME_CHARACTERS} letters "
                "from A to Z, digits, dashes and single underscores, and start with a letter."
            )
        if name + SEPARATOR == CALLER_PREFIX:
            raise Faulty(f"Only tools that callers run start with {CALLER_PREFIX}. Choose another.")
        return name

    @field_validator("header")
    @classmethod
    def _a_free_header(cls, text: str) -> str:
        header = text.strip().removesuffix(":")
        if not _HEADER.fullmatch(header) or _TAKEN_HEADER.fullmatch(header):
            raise Faulty("Must be only the name of a header for a token, like X-Api-Key.")
        return header

    @field_validator("env")
    @classmethod
    def _variables(cls, env: dict[str, str]) -> dict[str, str]:
        for name in env:
            if not _VARIABLE.fullmatch(name):
                raise Faulty(f"{quoted(name)} cannot name a variable.", path=(name,))
        return env

    @field_validator("question_timeout")
    @classmethod
    def _short(cls, seconds: int) -> int:
        if seconds > LONGEST_QUESTION_SECONDS:
            raise Faulty("Must be at most 30m, since the call stays open meanwhile.")
        return seconds


class Servers(Destinations[ServerEntry, Server]):
    key = "mcp_servers"
    noun = "MCP server"
    layout = SERVERS
    spec = ServerEntry
    table = Server
    address = "url"
    secret = "token"

    def check(self, entry: ServerEntry, row: Server, scope: Scope) -> Iterator[Fault]:
        if bool(entry.url) == bool(entry.command):
            yield Fault(("url",), "Give either an address or a command.")
            return
        yield from super().check(entry, row, scope)
        for field in _OF_A_COMMAND if entry.url else _OF_AN_ADDRESS:
            if getattr(entry, field):
                other = "a command" if entry.url else "an address"
                yield Fault((field,), f"This is only for a server with {other}.")
        if entry.per_user and (entry.token or entry.token_env):
            yield Fault(("per_user",), "Give either the team's token or this, not both.")
        for field in _OF_A_COMMAND if entry.command and not scope.as_operator else ():
            if getattr(entry, field) != getattr(row, field):
                yield Fault((field,), "Only the operator may say what runs on this machine.")

    def fill(self, entry: ServerEntry, row: Server, scope: Scope) -> None:
        super().fill(entry, row, scope)
        if entry.per_user:
            row.token = ""

    def warn(self, entry: ServerEntry, scope: Scope) -> Iterator[Fault]:
        server = scope[self.key].rows[entry.name]
        link = server.links.filter(member=None).first()
        for trait in TRAITS if link and link.is_listed else ():
            for index, pattern in enumerate(getattr(entry, trait)):
                if not any(is_meant(pattern, server, tool) for tool in link.tools):
                    known = [tool["source"]["name"] for tool in link.tools]
                    reason = f"{quoted(pattern)} matches none of the server's tools."
                    yield Fault((trait, index), reason, pattern, known)
