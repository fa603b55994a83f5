from agents.commands.registry import Answer, Choice, Command, Invocation, mistyped
from agents.planning.actions import set_planning

_OFF = Choice("off", "Turn plan mode off, with no plan approved")


def _plan(invocation: Invocation) -> Answer:
    member, text = invocation.member, invocation.argument
    has_files = bool(invocation.enclosures.get("attachment_ids"))
    if text.lower() == _OFF.value and not has_files:
        if invocation.is_first_message:
            raise mistyped("A new session is not in plan mode. Send a message to start one.")
        set_planning(member, invocation.session, False)
        return Answer("Plan mode is off.")
    set_planning(member, invocation.session, True)
    if text or has_files:
        return invocation.send(text)
    return Answer("Plan mode is on. Say what the agent should plan.")


PLAN = Command(
    "plan",
    "Have the agent only read until you approve its plan",
    _plan,
    arguments="[TEXT]",
    choices=lambda agent: [_OFF],
    on_start_page=True,
    sends_message=True,
)
