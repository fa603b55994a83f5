"""What first-run set-up gives a team. It never overwrites what the team made itself."""

import asyncio
from collections.abc import Collection
from itertools import count
from typing import Any

from django.db import connection, transaction
from typing_extensions import TypedDict

from agents.actions import post_message, start_session
from agents.endpoints import endpoint_for
from agents.models import LanguageModel, Session
from agents.providers.probe import probe
from agents.providers.types import Api, Endpoint, ModelError
from signoff.accounts.models import Member
from signoff.accounts.teams import lock_team
from signoff.network.outbound import close_clients
from signoff.teamfile.entries import draft_entry, save_entry, stored_entries

ASSISTANT = {
    "name": "assistant",
    "description": "A general assistant that works with the files in your workspace.",
    "instructions": (
        "You are a capable assistant to the members of a team. Be direct and accurate, and say "
        "so when you are unsure. You can work with the files in the user's workspace. When a "
        "request is unclear and a wrong guess would be costly, ask. Keep a todo list for work "
        "of several steps. Some calls wait for a person's approval: if one is rejected, follow "
        "the note that comes with it."
    ),
    "tools": [
        "read_file",
        "list_files",
        "search_files",
        "write_file",
        "edit_file",
        "shell",
        "fetch_url",
        "remember",
        "recall",
        "forget",
        "ask_user",
        "write_todos",
    ],
}
DEMO_AGENT = {
    "description": "A scripted demo, not a language model. It takes you through a real approval.",
    "tools": ["write_file"],
}
DEMO_MESSAGE = "Show me how an approval works."


class Trial(TypedDict):
    reply: str | None
    failure: str | None
    """Why there is no reply."""


def draft_model(member: Member, fields: dict[str, Any]) -> LanguageModel:
    """The model that ``connect_model`` would save."""
    row: LanguageModel = draft_entry(
        member, "models", _model_entry(member, fields), as_operator=member.user.is_superuser
    )
    return row


def try_model(draft: LanguageModel) -> Trial:
    connection.close()  # A slow model must not keep it from the pool.
    return asyncio.run(_try(endpoint_for(draft)))


async def _try(endpoint: Endpoint) -> Trial:
    try:
        return Trial(reply=await probe(endpoint), failure=None)
    except ModelError as error:
        return Trial(reply=None, failure=error.message)
    finally:
        await close_clients()


@transaction.atomic
def connect_model(member: Member, fields: dict[str, Any]) -> None:
    """Save the model, and make the assistant use it."""
    lock_team(member.team)
    model = _model_entry(member, fields)
    _save(member, "models", model)
    assistant = stored_entries(member.team, "agents").get("assistant", ASSISTANT)
    _save(member, "agents", assistant | {"model": model["name"]})


def start_demo(member: Member) -> Session:
    session = start_session(member, _demo_agent(member))
    post_message(member, session, DEMO_MESSAGE)
    return session


@transaction.atomic
def _demo_agent(member: Member) -> str:
    lock_team(member.team)
    models, agents = (stored_entries(member.team, key) for key in ("models", "agents"))
    scripted = [name for name, model in models.items() if model["api"] == Api.DEMO]
    for name, agent in agents.items():
        if agent["model"] in scripted:
            return name
    model = scripted[0] if scripted else _free_name("scripted-demo", models)
    if not scripted:
        _save(member, "models", {"name": model, "api": Api.DEMO.value})
    name = _free_name("demo", agents)
    _save(member, "agents", {"name": name, "model": model, **DEMO_AGENT})
    return name


def _model_entry(member: Member, fields: dict[str, Any]) -> dict[str, Any]:
    """The same model at the same address is updated, for instance to mend its key."""
    stored = stored_entries(member.team, "models")
    wanted = fields["api"], fields["base_url"].rstrip("/"), fields["model"]
    for entry in stored.values():
        if (entry["api"], entry.get("base_url"), entry["model"]) == wanted:
            return entry | fields
    name = "".join(filter(str.isprintable, fields["model"].rpartition("/")[2]))[:56].strip()
    return {"name": _free_name(name or "main", stored), **fields}


def _free_name(name: str, taken: Collection[str]) -> str:
    candidates = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def _save(member: Member, key: str, entry: dict[str, Any]) -> None:
    save_entry(member, key, entry, as_operator=member.user.is_superuser)
