"""Why a call ran, waited or was denied, as the gate noted it at the time."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from agents.models import Call
from approvals.models import Effect
from approvals.policy.matching import Finding
from approvals.policy.opinions import Opinion
from approvals.policy.ruling import Basis

_SUMMARIES: dict[tuple[str, str], str] = {
    (Effect.ALLOW, Basis.RULE): "It is allowed by {rules}.",
    (Effect.ALLOW, Basis.DEFAULT): "No rule matches, and this tool runs by default.",
    (Effect.ALLOW, Basis.APPROVAL): "It was approved.",
    (Effect.ALLOW, Basis.GRANT): "It would have asked, but a grant covers it.",
    (Effect.ASK, Basis.RULE): "It needs approval under {rules}.",
    (Effect.ASK, Basis.DEFAULT): "No rule matches, and this tool asks by default.",
    (Effect.ASK, Basis.PART): "Rules allow only a part of this line: {gap}.",
    (Effect.ASK, Basis.DOUBT): "It needs approval because it may do what is denied by {rules}.",
    (Effect.ASK, Basis.NO_SANDBOX): "Commands run without a sandbox here, so each needs approval.",
    (Effect.ASK, Basis.UNKNOWN_OUTCOME): (
        "It needs approval because an earlier call to this tool has an unknown outcome."
    ),
    (Effect.ASK, Basis.EDIT): "It was edited, and so still needs the approval that it needed.",
    (Effect.ASK, Basis.PLAN_REVIEW): "A plan always needs approval, whatever the rules allow.",
    (Effect.DENY, Basis.PLAN_MODE): "The session is in plan mode, and this tool can change things.",
    (Effect.ASK, Basis.HOOK): "The rules allow it, but a hook demands approval.",
    (Effect.DENY, Basis.HOOK): "A hook denied it, or could not check it.",
    (Effect.DENY, Basis.RULE): "It is denied by {rules}.",
    (Effect.DENY, Basis.PROFILE): (
        "The session is under the profile {profile}, and this tool can change things."
    ),
    (Effect.DENY, Basis.UNATTENDED): (
        "It needs approval, the session is unattended, and no rule names approvers."
    ),
    (Effect.DENY, Basis.GOAL_CHECK): "The check of a goal may only read.",
    (Effect.DENY, Basis.USER_REMOVED): "Its user may no longer act in the team.",
}
_COPIED = "It is a copy. The call was judged in the session that this one was forked from."
_NOT_JUDGED = "No rule was asked: the call was malformed, or only carries the conversation."


class Explanation(TypedDict):
    call: str
    tool: str
    effect: str | None
    """Like `basis`, null for a call that never came before the rules."""
    basis: str | None
    summary: str
    rules: list[str]
    """Those that decided. `findings` has every rule about the tool."""
    findings: list[Finding]
    hooks: list[Opinion]
    """What each hook said when it was last asked."""
    approval: str | None
    grant: str | None


def explain(call: Call) -> Explanation:
    noted = call.ruling or {}
    effect, basis, rules = noted.get("effect"), noted.get("basis"), noted.get("rules", [])
    profile, gap = noted.get("profile", ""), noted.get("gap", "")
    summary = effect and basis and summarise(effect, basis, rules, profile, gap)
    return Explanation(
        call=str(call.id),
        tool=call.tool,
        effect=effect,
        basis=basis,
        summary=summary or (_COPIED if call.copy_of else _NOT_JUDGED),
        rules=rules,
        findings=noted.get("findings", []),
        hooks=noted.get("hooks", []),
        approval=noted.get("approval"),
        grant=noted.get("grant"),
    )


def summarise(effect: str, basis: str, rules: Sequence[str], profile: str, gap: str = "") -> str:
    named = f"the rule{'s' * (len(rules) > 1)} {', '.join(rules)}"
    return _SUMMARIES[effect, basis].format(rules=named, profile=profile, gap=gap)
