"""What a model is told about plan mode."""

_READ_ONLY = (
    "This session is in plan mode. Only tools that change nothing can run: no command, no write "
    "and nothing that acts on another system."
)
PLANNING = (
    f"{_READ_ONLY} Find out what the job needs, and ask about what is unclear. Then call "
    "submit_plan with a plan that says what you will do, what it touches and how you will check "
    "it. Only an approval of that call lets you start. A message that agrees is not one."
)
PLANNING_UNATTENDED = (
    "Nobody is watching. If no approver can be asked, give the plan as your final answer."
)
PLANNING_BENEATH = f"{_READ_ONLY} Report what you find, and what you would change."

DRAFT = "<plan>\nYour plan so far.\n{text}\n</plan>"
EARLIER = "<plan>\nThis plan was approved earlier. Going on needs a new approval.\n{text}\n</plan>"
APPROVED = (
    "<plan>\nThis plan was approved, and plan mode is over. Keep to it, and say so where you must "
    "depart from it. Do not repeat what is done.\n{text}\n</plan>"
)
UNAPPROVED = (
    "<plan>\nPlan mode was turned off, so your tools work again. This draft was not approved: "
    "go by what the user asks.\n{text}\n</plan>"
)

SAVED = "Saved as version {version}. Call submit_plan when it is ready."
MAY_START = (
    "The plan is approved, and plan mode is over. Carry it out. The team's rules still hold for "
    "each call."
)
NOT_PLANNING = "Not saved: plan mode is over."
UNDER_REVIEW = "Not run: a plan is under review. Wait for that decision."
