"""What the gate tells a model."""

from approvals.policy.ruling import Basis, Ruling

DENIALS = {
    Basis.RULE: (
        "Not run: the team's rules deny this call ({rules}). Do not try to get around them."
    ),
    Basis.PROFILE: (
        "Not run: this session is under the profile {profile}, in which only tools that change "
        "nothing may run. Do not try to get around it."
    ),
    Basis.PLAN_MODE: (
        "Not run: this session is in plan mode, in which only tools that change nothing may run. "
        "Put this step in the plan. Do not try to get around it."
    ),
    Basis.USER_REMOVED: "Not run: the user may no longer act in this team.",
    Basis.GOAL_CHECK: "Not run: a check may only read. Judge by what you can read.",
    Basis.UNATTENDED: (
        "Not run: this call needs approval, the session is unattended, and no rule names "
        "approvers who could be asked."
    ),
}
PLAN_MODE_LIFTED = "Plan mode was turned off before this plan was decided. Your tools work again."
_BY_A_HOOK = {
    "deny": "the hook {hook} denied this call: {reason}",
    "failed": "the hook {hook} could not check this call, so it is denied. {reason}",
}


def denial(ruling: Ruling, profile: str) -> str:
    if ruling.basis != Basis.HOOK:
        return DENIALS[ruling.basis].format(rules=", ".join(ruling.names), profile=profile)
    objections = (opinion for opinion in ruling.opinions if opinion["verdict"] in _BY_A_HOOK)
    return "Not run: " + "\nAlso, ".join(_BY_A_HOOK[o["verdict"]].format_map(o) for o in objections)
