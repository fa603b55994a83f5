"""The ``groups`` section. It creates groups; who is in them is not part of the file."""

from typing import Annotated

from pydantic import Field

from signoff.accounts.models import Group
from signoff.teamfile.layout import Layout
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry
from signoff.teamfile.values import account_name

GroupName = Annotated[str, account_name("group")]


class GroupEntry(Entry):
    name: GroupName = Field(description="Such as finance, or on-call.")


class Groups(Section[GroupEntry, Group]):
    key = "groups"
    noun = "group"
    advice = "`signoff user add USER --team TEAM --group GROUP` makes one, as does `groups:`."
    prunable = False  # The file could not bring its members back.
    spec = GroupEntry
    table = Group
    layout = Layout(
        blurb="The sets of people that rules ask for approval. Put people in them under Members.",
        icon="tag",
        empty="With a group such as finance, a rule can ask the right people to approve.",
        removal="The people in it stay in the team.",
    )
