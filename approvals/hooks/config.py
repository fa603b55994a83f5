"""The ``hooks`` section of the team file."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, field_validator

from agents.config.tools import may_match_a_call
from approvals.hooks import packages
from approvals.webhooks.config import RECEIVER_LOOKS, ReceiverEntry, Receivers
from approvals.webhooks.models import Kind, Webhook
from signoff.hooks import DEFAULT_SECONDS, LONGEST_SECONDS, Moment
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.layout import Layout, Look, Part
from signoff.teamfile.scope import Scope
from signoff.teamfile.values import ONE_OR_MANY, Address, Duration, Name, one_of

MOMENTS: dict[str, str] = {
    Moment.MESSAGE_SUBMITTED: "Message submitted",
    Moment.TURN_STARTED: "Turn started",
    Moment.BEFORE_CALL: "Before a call",
    Moment.AFTER_CALL: "After a call",
    Moment.BEFORE_COMPACTION: "Before compaction",
    Moment.TURN_ENDED: "Turn ended",
}


class HookEntry(ReceiverEntry):
    name: Name = Field(description="Shown on approvals and receipts.")
    url: Address = Field(title="Address", description="Each moment is posted here as JSON.")
    moments: Annotated[
        list[Annotated[str, one_of([moment.value for moment in Moment])]],
        ONE_OR_MANY,
        Field(min_length=1),
    ] = Field(
        description="Before a call, the turn waits for its verdict, and the call is denied if none "
        "comes. At the others it is only told."
    )
    tools: Annotated[list[Name], ONE_OR_MANY, Field(max_length=100)] = Field(
        [],
        title="Only for calls to",
        description="Names, or patterns such as crm_*. With none, every tool.",
    )
    timeout: Duration = Field(DEFAULT_SECONDS, title="Longest wait for a verdict")
    include_content: bool = Field(
        False,
        title="Include what private sessions hold",
        description="Messages, results, and the arguments of tools that only read. Otherwise it "
        "gets only what an admin can read.",
    )
    enabled: bool = Field(
        True, title="Switched on", description="While it is off, calls run without its check."
    )

    @field_validator("timeout")
    @classmethod
    def _short(cls, seconds: int) -> int:
        if seconds > LONGEST_SECONDS:
            raise ValueError(f"Must be at most {LONGEST_SECONDS}s.")
        return seconds


class Hooks(Receivers[HookEntry]):
    key = "hooks"
    noun = "hook"
    kind = Kind.HOOK
    spec = HookEntry
    layout = Layout(
        blurb="Your own services that check calls and follow turns. A hook can deny a call or "
        "demand approval, and can never allow what the rules do not.",
        icon="bolt",
        heading="Approvals",
        order=3,
        empty="Add an address, and your own system has a say before a call runs.",
        removal="Calls run without its check, and its secret and its log are gone.",
        parts=(
            Part("Service", ("name", "url", "allow_private", "enabled")),
            Part("When it is called", ("moments", "tools", "timeout", "include_content")),
            Part("Signature", ("secret", "secret_env")),
        ),
        looks={
            **RECEIVER_LOOKS,
            "moments": Look(labels=MOMENTS),
            "tools": Look(empty="One on each line", code=True),
            "timeout": Look(half=True),
        },
    )

    def check(self, entry: HookEntry, row: Webhook, scope: Scope) -> Iterator[Fault]:
        yield from super().check(entry, row, scope)
        installed = {hook.name for hook in packages.INSTALLED.at(Moment.BEFORE_CALL)}
        if row._state.adding and entry.name in installed:
            yield Fault(("name",), "The operator has installed a hook of this name.")

    def warn(self, entry: HookEntry, scope: Scope) -> Iterator[Fault]:
        for index, tool in enumerate(entry.tools):
            if not may_match_a_call(tool, scope):
                known = scope["tools"].names
                yield Fault(("tools", index), f"{quoted(tool)} matches no tool.", tool, known)
        if entry.tools and {Moment.BEFORE_CALL, Moment.AFTER_CALL}.isdisjoint(entry.moments):
            yield Fault(("tools",), "Tools narrow only the moments before and after a call.")
