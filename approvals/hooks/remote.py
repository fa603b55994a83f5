"""A team's HTTP hooks, and asking one about a call."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from uuid import UUID

from approvals.hooks.replies import HookFailed, objection
from approvals.policy.opinions import Opinion
from approvals.webhooks.models import Kind, Webhook
from signoff.db import threads
from signoff.errors import Problem
from signoff.hooks import DEFAULT_SECONDS, Moment, Options, ProposedCall
from signoff.ids import new_id
from signoff.outbox.posting import Answer, Destination, Unanswered, post_signed
from signoff.text import dump_json, load_json

ANSWER_BYTES = 64 * 1024
_SHAPE = 'It must answer {"verdict": "pass"}, or "ask" or "deny" with a "reason", and no more.'


@dataclass(frozen=True)
class HttpHook:
    row: Webhook
    options: Options

    @property
    def name(self) -> str:
        return self.row.name

    @property
    def key(self) -> str:
        return key_of(self.row)

    async def ask(self, call: ProposedCall, *, private: bool) -> Opinion:
        """``private`` if no admin could read the arguments. Raises ``HookFailed``."""
        row, seconds = self.row, self.options.timeout_seconds
        to = Destination(row.url, await threads.read(_keys_of, row), row.allow_private)
        body = _body(call, "withheld" if private and not row.include_content else "full")
        try:
            answer = await post_signed(
                to, str(new_id()), body, seconds=seconds, answer_bytes=ANSWER_BYTES
            )
        except Unanswered as why:
            raise HookFailed(str(why)) from None
        return _read(self.name, answer)


def key_of(row: Webhook) -> str:
    """What was said at one address does not stand for another."""
    return f"{row.id}:{row.url}"


@lru_cache(maxsize=1024)
def http_hooks(team_id: UUID, revision: int) -> dict[Moment, list[HttpHook]]:
    """Any change to the configuration raises the team's revision, and so misses this cache."""
    hooks: dict[Moment, list[HttpHook]] = {}
    rows = Webhook.objects.filter(team=team_id, kind=Kind.HOOK, enabled=True)
    for row in rows.defer("secret", "old_secret").order_by("name"):
        options = Options(tuple(row.tools), row.timeout_seconds or DEFAULT_SECONDS)
        for moment in set(row.moments):
            hooks.setdefault(Moment(moment), []).append(HttpHook(row, options))
    return hooks


def _keys_of(row: Webhook) -> list[bytes]:
    """Secrets are read only here, so that one which cannot be read fails nothing but its hook."""
    try:
        return Webhook.objects.get(id=row.id).keys()
    except Webhook.DoesNotExist:
        raise HookFailed("It was removed while it was being asked.") from None
    except ValueError as fault:
        raise HookFailed(f"Nothing was sent: {fault}") from None
    except Problem as problem:
        raise HookFailed(f"Nothing was sent: {problem.detail}") from None


def _body(call: ProposedCall, content: Literal["full", "withheld"]) -> bytes:
    shown = vars(call) if content == "full" else vars(call) | {"arguments": None, "untrusted": None}
    return dump_json({"moment": Moment.BEFORE_CALL, "content": content, **shown}).encode()


def _read(name: str, answer: Answer) -> Opinion:
    """Strictly: whoever sends other fields, such as arguments, believes that they count."""
    if not 200 <= answer.status < 300:
        raise HookFailed(f"It answered with HTTP {answer.status}.")
    if answer.is_cut:
        raise HookFailed(f"Its answer was longer than {ANSWER_BYTES:,} bytes.")
    try:
        said = load_json(answer.body.decode())
    except ValueError:
        raise HookFailed(_SHAPE) from None
    if isinstance(said, dict) and said.keys() <= {"verdict", "reason"}:
        if (verdict := said.get("verdict")) == "pass":
            return Opinion(hook=name, verdict="pass", reason="")
        if verdict in ("ask", "deny"):
            return objection(name, verdict, said.get("reason"))
    raise HookFailed(_SHAPE)
