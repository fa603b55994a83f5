"""The ``channels`` section of the team file."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.conf import settings
from pydantic import Field

from approvals.notifications.models import ADDRESSED, Channel, Occasion
from approvals.notifications.services import Unusable, open_service
from signoff.teamfile.changes import Hidden
from signoff.teamfile.faults import Fault
from signoff.teamfile.groups import GroupName
from signoff.teamfile.layout import Layout, Look
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry, Secret, refers_to
from signoff.teamfile.values import ONE_OR_MANY, Variable, one_of

EVENTS = [event for event in Occasion.values if event not in ADDRESSED]


class ChannelEntry(Entry):
    url: Secret = Field(
        None,
        title="URL",
        description="A webhook address from Slack, Teams, Discord or Google Chat, or an Apprise "
        "URL. It is stored encrypted and never shown again.",
    )
    url_env: Variable = Field(
        "", title="Variable with the URL", description="An environment variable that holds the URL."
    )
    groups: Annotated[list[Annotated[GroupName, refers_to("groups")]], ONE_OR_MANY] = Field(
        [], description="Only what waits for one of these groups. With none, everything."
    )
    events: Annotated[list[Annotated[str, one_of(EVENTS)]], ONE_OR_MANY] = Field(
        [], description="Only these events. With none, all of them."
    )
    include_arguments: bool = Field(
        False, description="Show a call's arguments and a run's answer to all who read the channel."
    )


class Channels(Section[ChannelEntry, Channel]):
    """The operator's trust is given to one URL or variable, and lasts while that stays."""

    key = "channels"
    noun = "channel"
    spec = ChannelEntry
    table = Channel
    layout = Layout(
        blurb="Chat rooms that hear when something waits in the inbox. A message links to the "
        "card, and decides nothing.",
        icon="bell",
        heading="Approvals",
        empty="Add a Slack, Teams or Discord webhook, and approvals are announced there.",
        looks={
            "url_env": Look(code=True, for_operator=True),
            "events": Look(labels={event: Occasion(event).label for event in EVENTS}),
        },
    )

    def check(self, entry: ChannelEntry, row: Channel, scope: Scope) -> Iterator[Fault]:
        if entry.url and entry.url_env:
            yield Fault(("url",), "Give either this or url_env, not both.")
        elif entry.url_env not in ("", row.url_env) and not scope.as_operator:
            yield Fault(("url_env",), "Only the operator may name an environment variable.")
        elif entry.url:
            try:
                open_service(entry.url, trusted=scope.as_operator)
            except Unusable as why:
                yield Fault(("url",), str(why))

    def fill(self, entry: ChannelEntry, row: Channel, scope: Scope) -> None:
        super().fill(entry, row, scope)
        if entry.url_env:
            row.url, row.trusted = "", True
        elif entry.url is not None or not row.url:
            row.url, row.trusted = entry.url or "", bool(entry.url) and scope.as_operator

    def snapshot(self, row: Channel) -> dict[str, Any]:
        url = Hidden(row.url) if row.url else None
        return super().snapshot(row) | {"url": url, "trusted": row.trusted}

    def warn(self, entry: ChannelEntry, scope: Scope) -> Iterator[Fault]:
        if not (entry.url_env or scope[self.key].rows[entry.name].url):
            yield Fault((), "Nothing reaches this channel until it is given a url or a url_env.")
        elif not settings.PUBLIC_URL:
            yield Fault((), "Notices carry no link until the operator sets SIGNOFF_PUBLIC_URL.")
