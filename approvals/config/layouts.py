"""How rules, profiles, budgets and pauses appear in the settings pages."""

from signoff.teamfile.layout import Layout, Look, Part

_HALF = Look(half=True)
_ASKING = ("effect", "ask")

RULES = Layout(
    blurb="Which calls run, which wait for people, and which are refused. Where several rules "
    "match a call, deny beats ask and ask beats allow.",
    icon="shield",
    heading="Approvals",
    empty="Without rules, every call that could change something asks its requester or an admin.",
    removal="The calls that it matched fall to the other rules, or to their tool's default.",
    parts=(
        Part("Rule", ("name", "effect", "tool", "when")),
        Part(
            "Narrow it",
            ("agent", "profile", "groups", "origin", "path", "command", "after_untrusted"),
            "By agent, person, path, command or what was read",
            folded=True,
        ),
        Part(
            "Who decides",
            ("approvers",),
            "If nobody is named, the requester or an admin does.",
            only_if=_ASKING,
        ),
        Part(
            "While it waits",
            ("remind_every", "expires_after", "escalate"),
            "Reminders, escalation and expiry",
            folded=True,
            only_if=_ASKING,
        ),
    ),
    looks={
        **dict.fromkeys(("name", "approvers.group", "approvers.count"), _HALF),
        "effect": Look(labels={"ask": "Ask for approval"}, half=True),
        "tool": Look(offers="tools"),
        "when": Look(code=True, empty="Always"),
        "agent": Look(offers="agents", empty="Any", half=True),
        "profile": Look(empty="Any, or none", half=True),
        "origin": Look(
            labels={
                "user": "A person's message",
                "shell": "A typed !command",
                "task": "A task's result",
            }
        ),
        "path": Look(empty="Any"),
        "command": Look(empty="Any", code=True),
        "approvers.users": Look(offers="members", strict=True),
        "remind_every": Look(empty="Never", half=True),
        "expires_after": Look(empty="The site's limit", half=True),
        "escalate.after": Look(empty="Never", half=True),
        "escalate.to": Look(empty="Nobody", half=True),
    },
)

PROFILES = Layout(
    blurb="Stricter modes that a session can be put under. A rule says which one it belongs to.",
    icon="lock",
    heading="Approvals",
    order=1,
    empty="One is built in: under read-only, only tools that change nothing may run.",
    removal="Sessions that are under it become read-only.",
)

BUDGETS = Layout(
    blurb="Limits on what models may use and cost. At a limit, turns wait for an admin's top-up.",
    icon="gauge",
    heading="Approvals",
    empty="Limit the team, a person or an agent, by the day, the month or the turn.",
    removal="Its top-ups go with it. What was spent stays on record.",
    parts=(
        Part("Budget", ("name", "per")),
        Part("Limit", ("cost", "tokens"), "Give either or both. The first to be reached holds."),
        Part("Whose use counts", ("user", "agent"), "With neither, the whole team's together."),
    ),
    looks={
        "name": _HALF,
        "per": Look(labels={"turn": "Each turn", "day": "A day", "month": "A month"}, half=True),
        **dict.fromkeys(("cost", "tokens"), Look(empty="No limit", half=True)),
        "user": Look(
            offers="members",
            strict=True,
            empty="Everyone together",
            labels={"*": "Each person separately"},
            half=True,
        ),
        "agent": Look(empty="All agents", half=True),
    },
)

PAUSES = Layout(
    title="Brake",
    blurb="Pause all agents, or one tool, at once. Nothing is lost: turns wait until you resume.",
    icon="pause",
    heading="Approvals",
    order=2,
    removal="What waits on this pause goes on.",
    looks={"name": Look(offers="tools")},
)
