"""Having a model name a session. It is asked only once the turn has ended or waits.

The turn therefore never queues behind it, at a provider or at a budget. The session's row says
that a title is wanted, so the wish outlasts a crash.
"""

import asyncio
import logging
import re
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models.functions import Left

from agents.context import texts
from agents.context.rendering import wrap
from agents.context.sizes import estimate_tokens
from agents.endpoints import endpoints_for_job
from agents.kernel.change import Change
from agents.kernel.errands import Errand, Objection
from agents.kernel.gate import Spender
from agents.kernel.lease import Lease, LeaseLost
from agents.kernel.session_updates import set_title
from agents.kernel.setup import Setup, load_setup
from agents.models import Frame, Job, Message, ModelCall
from agents.providers.types import Api, Endpoint, ModelError, Prompt, Stop, UserItem
from signoff.text import clean_text, shorten

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 60
LONGEST_TITLE = 80
MESSAGES_READ = 3
CHARACTERS_READ = 1500

_LABEL = re.compile(r"^[\s#*]*title[\s*]*:", re.IGNORECASE)
_QUOTED = re.compile("[\"'`\u201c\u201e\u2018\u00ab\u300c](.+)[\"'`\u201d\u201c\u2019\u00bb\u300d]")


@lru_cache(maxsize=512)
def title_endpoints(team_id: UUID, revision: int) -> tuple[Endpoint, ...]:
    named = endpoints_for_job(team_id, Job.Name.WRITE_TITLES)
    return tuple(endpoint for endpoint in named if endpoint.api != Api.DEMO)


async def write_title(lease: Lease) -> None:
    """Whatever goes wrong, the session keeps the title that it has, and nobody asks again."""
    title = ""
    try:
        if opening := await lease.read(_read_opening, lease.session_id):
            async with asyncio.timeout(PATIENCE_SECONDS):
                title = await _ask(lease, opening)
    except LeaseLost:
        raise
    except (ModelError, Objection, TimeoutError) as error:
        logger.info("No title was written: %s", str(error) or "the model took too long.")
    except Exception:
        logger.exception("A title could not be written.")
    await lease.commit(_store_title, title)


@dataclass(frozen=True)
class _Opening:
    root: Frame
    setup: Setup
    endpoints: tuple[Endpoint, ...]
    transcript: str


def _read_opening(session_id: UUID) -> _Opening | None:
    root = Frame.objects.select_related("session__team").filter(id=session_id).first()
    if root is None:
        return None
    team = root.session.team
    said = root.messages.filter(role__in=[Message.Role.USER, Message.Role.ASSISTANT], rewound=False)
    starts = said.exclude(text="").annotate(start=Left("text", CHARACTERS_READ))
    rows = starts.order_by("position").values_list("role", "start", "turn__actor")[:MESSAGES_READ]
    if not (first := list(rows)):
        return None
    setup = load_setup(root.agent_id, first[0][2], team.revision)
    endpoints = title_endpoints(team.id, team.revision)
    transcript = "\n\n".join(f"{role}: {start}" for role, start, _ in first)
    return _Opening(root, setup, endpoints, transcript) if endpoints and setup.member else None


async def _ask(lease: Lease, opening: _Opening) -> str:
    root, setup, request = opening.root, opening.setup, wrap(texts.TO_TITLE, opening.transcript)
    spender = Spender(setup.actor.username, root.agent_path, None)
    errand = Errand(lease, root, spender, setup, ModelCall.Purpose.TITLE, estimate_tokens(request))
    reply = await errand.ask(opening.endpoints, Prompt(texts.TITLER, (), [UserItem(request)]))
    return _as_title(reply.text) if reply.stop is Stop.DONE else ""


def _as_title(answer: str) -> str:
    """Small models label, quote and explain it, whatever they are told."""
    lines = (line.strip(" \t#*.") for line in _LABEL.sub("", answer[:2000]).splitlines())
    line = next((line for line in lines if line and not line.endswith(":")), "")
    if quoted := _QUOTED.fullmatch(line):
        line = quoted[1].rstrip(".")
    return shorten(" ".join(clean_text(line).split()), LONGEST_TITLE)


def _store_title(change: Change, title: str) -> None:
    if change.session.wants_title:  # Otherwise a person has named it meanwhile.
        set_title(change, title or change.session.title, None)
