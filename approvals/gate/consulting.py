"""Asking the hooks before a call, and tightening the rules' verdict by what they said."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from agents.kernel.builtins.questions import ask_user
from agents.kernel.change import Change
from agents.kernel.gate import Case, Consultation
from approvals.hooks import packages
from approvals.hooks.failures import report_failure
from approvals.hooks.packages import PythonHook
from approvals.hooks.remote import HttpHook, http_hooks
from approvals.hooks.replies import HookFailed
from approvals.models import Effect
from approvals.policy.opinions import Opinion
from approvals.policy.ruling import Basis, Ruling
from approvals.webhooks.payloads import is_open_to_team
from signoff.accounts.models import Team
from signoff.formats.digests import json_digest
from signoff.hooks import Moment, ProposedCall

logger = logging.getLogger(__name__)

# A hook may go by the time or by another system, so a call that has waited longer is asked anew.
ADVICE_LASTS = timedelta(minutes=5)

Hook = PythonHook | HttpHook


def lacks_advice(change: Change, case: Case) -> bool:
    return _opinions(change, case) is None


def consultation(change: Change, case: Case) -> Consultation:
    hooks, call = _hooks_for(change, case), case.call
    stamp = {"about": _about(change, case, hooks), "at": change.now.isoformat()}
    # The audit trail shows admins the arguments of every call that can change something.
    audited = call.changes and call.tool != ask_user.name
    private = not (audited or is_open_to_team(change.session.id))
    return partial(_ask_all, hooks, _propose(change, case), private, stamp)


def heed(change: Change, case: Case, ruling: Ruling) -> Ruling:
    """The result is never less strict than ``ruling``."""
    if ruling.effect == Effect.DENY:
        return ruling
    if (opinions := _opinions(change, case)) is None:  # The rules denied it a moment ago.
        names = [hook.name for hook in _hooks_for(change, case)]
        opinions = [Opinion(hook=n, verdict="failed", reason="It was not asked.") for n in names]
    if not opinions:
        return ruling
    verdicts = {opinion["verdict"] for opinion in opinions}
    if verdicts & {"deny", "failed"}:
        ruling = Ruling(Effect.DENY, Basis.HOOK, findings=ruling.findings)
    elif "ask" in verdicts and ruling.effect == Effect.ALLOW:
        ruling = Ruling(Effect.ASK, Basis.HOOK, findings=ruling.findings)
    return replace(ruling, opinions=tuple(opinions))


def _hooks_for(change: Change, case: Case) -> list[Hook]:
    own = http_hooks(change.session.team_id, change.locked.team_revision)
    hooks: list[Hook] = [
        *packages.INSTALLED.at(Moment.BEFORE_CALL),
        *own.get(Moment.BEFORE_CALL, ()),
    ]
    return [hook for hook in hooks if hook.options.covers(case.call.tool)]


def _opinions(change: Change, case: Case) -> list[Opinion] | None:
    """None unless today's hooks have lately been asked about the call as it stands."""
    if not (hooks := _hooks_for(change, case)):
        return []
    advice = case.call.advice
    if not advice or advice["about"] != _about(change, case, hooks):
        return None
    is_fresh = change.now < datetime.fromisoformat(advice["at"]) + ADVICE_LASTS
    return advice["opinions"] if is_fresh else None


def _about(change: Change, case: Case, hooks: list[Hook]) -> str:
    """A digest of the hooks, and of all they are told that can change while the call waits."""
    call, standing = case.call, (sorted(case.groups), change.session.untrusted)
    keys = [hook.key for hook in hooks]
    return json_digest(call.tool, call.arguments, len(call.edited_by), *standing, keys)


def _propose(change: Change, case: Case) -> ProposedCall:
    call, session = case.call, change.session
    assert case.member is not None
    assert case.frame.turn is not None
    return ProposedCall(
        id=str(call.carries_on or call.id),
        team=change.get(Team, session.team_id).name,
        session=str(session.id),
        turn=str(call.turn_id),
        tool=call.tool,
        arguments=call.arguments,
        user=case.member.user.username,
        groups=sorted(case.groups),
        agent_path=case.frame.agent_path,
        origin=str(case.frame.turn.origin),
        untrusted=session.untrusted,
    )


async def _ask_all(
    hooks: list[Hook], call: ProposedCall, private: bool, stamp: dict[str, str]
) -> dict[str, Any]:
    opinions = await asyncio.gather(*(_ask(hook, call, private) for hook in hooks))
    return {**stamp, "opinions": opinions}


async def _ask(hook: Hook, call: ProposedCall, private: bool) -> Opinion:
    try:
        return await (
            hook.ask(call, private=private) if isinstance(hook, HttpHook) else hook.ask(call)
        )
    except HookFailed as failure:
        reason = str(failure)
    except Exception:
        logger.exception("Asking the hook %s met an error.", hook.name)
        reason = "Signoff met an error, which is in the operator's log."
    await report_failure(hook, call.team, reason)
    return Opinion(hook=hook.name, verdict="failed", reason=reason)
