"""What defines a schedule or a trigger. The page, the API, the tool and the file all use these."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from django.utils import timezone
from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from agents.automation.models import Automation, Kind, Notify, Signature
from agents.automation.spelling import (
    CRON_EXAMPLE,
    check_frequency,
    read_cron,
    read_time,
    read_zone,
)
from agents.automation.timing import Timing
from signoff.formats.durations import MINUTE
from signoff.teamfile.faults import Faulty, Refused
from signoff.teamfile.specs import Entry, Spec, parse
from signoff.teamfile.values import Duration, Line, Name, Text, one_of

PROMPT_CHARACTERS = 20_000
SHORTEST_KEEPING_SECONDS = 5 * MINUTE

SpecT = TypeVar("SpecT", bound=Spec)
Notifying = Annotated[str, one_of(Notify.values)]


def _prompt(text: str) -> str:
    if not text.strip():
        raise Faulty("Say what the agent is to do.")
    return text


def _keeping(seconds: int) -> int:
    if seconds < SHORTEST_KEEPING_SECONDS:
        raise Faulty('Keep a session for at least five minutes, as in "12 hours" or "7 days".')
    return seconds


class When(Spec):
    time_zone: Annotated[str, AfterValidator(read_zone)] = Field(
        "UTC", description="Such as Europe/Oslo."
    )
    cron: Annotated[str, AfterValidator(read_cron)] = Field(
        "", title="Cron line", description=CRON_EXAMPLE
    )
    at: str = Field("", title="Or once, at", description="A date and a time: YYYY-MM-DD HH:MM.")

    @field_validator("cron")
    @classmethod
    def _is_not_too_often(cls, line: str) -> str:
        if line:
            check_frequency(line)
        return line

    @field_validator("at")
    @classmethod
    def _exists_in_the_zone(cls, text: str, info: ValidationInfo) -> str:
        return read_time(text, info.data.get("time_zone", "UTC"))

    @model_validator(mode="after")
    def _has_one_of_the_two(self) -> Self:
        if self.cron and self.at:
            raise Faulty("Give either this or cron, not both.", path=("at",))
        if not (self.cron or self.at):
            raise Faulty(f"Give a cron line, or a time to run once. {CRON_EXAMPLE}", path=("cron",))
        return self

    @property
    def timing(self) -> Timing:
        return Timing(self.cron, self.at, self.time_zone)


class Terms(Entry):
    agent: Name
    prompt: Annotated[Text, Field(max_length=PROMPT_CHARACTERS), AfterValidator(_prompt)] = Field(
        description="The message that each run starts with."
    )
    profile: Line = ""
    keep_for: Annotated[Duration, AfterValidator(_keeping)] | None = Field(
        None,
        title="Keep each session for",
        description="Makes sessions short-lived: out of the sidebar, search and memory, and "
        "deleted this long after the run.",
    )
    notify: Notifying = Field(Notify.ALWAYS.value, title="Tell the owner")


class ScheduleTerms(When, Terms):
    pass


class TriggerTerms(Terms):
    notify: Notifying = Field(Notify.FAILURES.value, title="Tell the owner")
    signature: Annotated[str, one_of(Signature.values)] = Field(
        Signature.STANDARD.value, description="How the sender signs."
    )


TERMS: dict[str, type[Terms]] = {Kind.SCHEDULE: ScheduleTerms, Kind.TRIGGER: TriggerTerms}


def checked(spec: type[SpecT], data: Mapping[str, Any]) -> SpecT:
    parsed, faults = parse(spec, dict(data), None)
    if parsed is None:
        raise Refused(faults)
    return parsed


def terms_of(row: Automation) -> dict[str, Any]:
    """As ``checked`` would take them back."""
    spec = TERMS[row.kind]
    apart: dict[str, Any] = {"agent": row.agent.name, "keep_for": row.keep_for_seconds}
    values = {name: getattr(row, name) for name in spec.model_fields if name not in apart}
    return spec.model_construct(**values, **apart).model_dump(mode="json")


def set_terms(row: Automation, terms: Terms) -> None:
    """All but the agent, which the caller sets. A due tick stays due unless the times change."""
    timing = row.timing
    for name in TERMS[row.kind].model_fields.keys() - {"agent", "keep_for"}:
        setattr(row, name, getattr(terms, name))
    row.keep_for_seconds = terms.keep_for
    if row.timing != timing:
        row.plan(timezone.now())
