"""How the audit page words the entries of ``approvals.audit.listener``, and those of grants."""

from collections.abc import Mapping
from typing import Any

from agents.models.history import CALLER_PREFIX
from signoff.accounts.models import Via
from signoff.audit.summaries import Wording

Facts = dict[str, Any]

FINDINGS = {
    "took_effect": "took effect",
    "no_effect": "had no effect",
    "unclear": "may or may not have run",
}
_ENDINGS = {
    "denied": "was denied",
    "rejected": "was rejected",
    "cancelled": "was cancelled",
    "unknown": "has an unknown outcome",
}


def via_in_words(via: Via) -> str:
    if via["kind"] == "browser":
        return "in a browser"
    return f"with the token {via['name']}" if via["name"] else f"with the token …{via['ending']}"


def _decided(text: str) -> Wording:
    return Wording(
        lambda facts: f"{text.format_map(facts)}, {via_in_words(facts['via'])}", "receipt"
    )


def _started(facts: Facts) -> str:
    authority = {
        "approval": "with approval",
        "grant": "under a grant",
        "rule": f"allowed by {', '.join(facts['rules'])}",
    }
    why = authority.get(facts["basis"], "allowed by default")
    agent, tool, who = facts["agent_path"][-1], facts["tool"], facts["who"]
    if tool.startswith(CALLER_PREFIX):
        return f"{agent} handed {tool} over to {who}'s program, {why}"
    return f"{agent} started {tool} for {who}, {why}"


def _ended(facts: Facts) -> str:
    ending = _ENDINGS.get(facts["status"], str(facts["status"]))
    if hooks := [o["hook"] for o in facts.get("hooks", ()) if o["verdict"] in ("deny", "failed")]:
        ending += f" by the hook{'s' * (len(hooks) > 1)} {', '.join(hooks)}"
    return f"{facts['who']}'s call to {facts['tool']} {ending}"


def _escalated(facts: Facts) -> str:
    groups = {needed["escalate_to"] for needed in facts["requirements"] if needed["escalated"]}
    return f"A request to call {facts['tool']} was escalated to {', '.join(sorted(groups))}"


def _finding(facts: Facts) -> str:
    return f"{facts['who']} found that a call to {facts['tool']} {FINDINGS[facts['finding']]}"


def _top_up_resolved(facts: Facts) -> str:
    top_up = f"top-up of the budget {facts['budget']['name']}"
    if facts["status"] in ("approved", "rejected"):
        return f"{facts['who']} {facts['status']} a {top_up}"
    return f"A {top_up} {_fate(facts)}"


def _profile_set(facts: Facts) -> str:
    if facts["profile"]:
        return "{who} put a session under the profile {profile}".format_map(facts)
    return f"{facts['who']} lifted a session's profile"


def _planning_set(facts: Facts) -> str:
    if not facts.get("automatic"):
        return (
            f"{facts['who']} turned plan mode {'on' if facts['planning'] else 'off'} in a session"
        )
    if facts["planning"]:
        return "A session went back to plan mode, as its plan's approval was rewound"
    return "A session left plan mode, as its plan was approved"


def _model_set(facts: Facts) -> str:
    model = f"the model {facts['model']}" if facts["model"] else "its agent's own model"
    return f"{facts['who']} switched a session to {model}"


_DELETED_BECAUSE = {
    "idle": "it had been idle for longer than the team keeps sessions",
    "expired": "it was short-lived",
    "erasure": "their data was deleted",
}


def _session_deleted(facts: Facts) -> str:
    if reason := facts.get("reason"):
        return (
            f"{facts['owner']}'s session with {facts['agent']} is gone: {_DELETED_BECAUSE[reason]}"
        )
    whose = "their" if facts["who"] == facts["owner"] else f"{facts['owner']}'s"
    unchecked = len(facts["unknown_calls"])
    doubt = f", in which {unchecked} unknown outcome{'s' * (unchecked > 1)} had not been checked"
    return f"{facts['who']} deleted {whose} session with {facts['agent']}" + doubt * bool(unchecked)


def _fate(facts: Facts) -> str:
    return "expired" if facts["status"] == "expired" else f"was {facts['status']}"


WORDINGS: Mapping[str, Wording] = {
    "call.started": Wording(_started, "receipt"),
    "call.retrying": Wording("{who}'s call to {tool} was interrupted, and is repeated", "receipt"),
    "call.ended": Wording(_ended, "receipt"),
    "call.answered_late": Wording(
        "A late result says that {who}'s call to {tool} {status}", "receipt"
    ),
    "approval.requested": Wording(
        lambda facts: f"{facts['agent_path'][-1]} asked to call {facts['tool']} for {facts['who']}",
        "receipt",
    ),
    "approval.voted": _decided("{who} voted to {decision} a call to {tool}"),
    "approval.vote_withdrawn": Wording(
        "A vote on a call to {tool} was withdrawn, as its voter's data was deleted", "receipt"
    ),
    "approval.edited": _decided("{who} edited the arguments of a call to {tool}"),
    "approval.escalated": Wording(_escalated, "receipt"),
    "approval.resolved": Wording(
        lambda facts: f"A request to call {facts['tool']} {_fate(facts)}", "receipt"
    ),
    "unknown.reported": Wording("{who} was asked to check on a call to {tool}", "receipt"),
    "unknown.acknowledged": Wording(_finding, "receipt"),
    "question.asked": Wording(
        lambda facts: f"{facts['agent_path'][-1]} asked {facts['who']} a question"
    ),
    "question.answered": Wording("{who} answered a question"),
    "question.closed": Wording(lambda facts: f"A question {_fate(facts)}"),
    "top_up.requested": Wording("{who}'s turn reached the limit of the budget {budget[name]}"),
    "top_up.resolved": Wording(_top_up_resolved),
    "session.profile_set": Wording(_profile_set),
    "session.planning_set": Wording(_planning_set),
    "session.model_set": Wording(_model_set),
    "session.deleted": Wording(_session_deleted),
    "grant.created": Wording("{who} gave {user} a grant: {description}"),
    "grant.revoked": Wording("{who} revoked {user}'s grant: {description}"),
}
