"""A section ties the entries under one key of the file to the rows of one table."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, ClassVar, Generic, TypeVar, cast

from django.utils.module_loading import import_string

from signoff.accounts.models import Team, TeamSetting
from signoff.teamfile.faults import Fault
from signoff.teamfile.layout import Layout
from signoff.teamfile.scope import Scope
from signoff.teamfile.specs import Entry

# In the order of saving: a section's foreign keys lead only to those above it.
SECTIONS = (
    "signoff.teamfile.groups.Groups",
    "agents.workspaces.config.Folders",
    "agents.config.models.Models",
    "agents.config.tools.Tools",
    "agents.mcp.config.Servers",
    "agents.config.agents.Agents",
    "agents.config.jobs.Jobs",
    "approvals.config.profiles.Profiles",
    "approvals.config.rules.Rules",
    "approvals.config.budgets.Budgets",
    "approvals.config.pauses.Pauses",
    "approvals.notifications.config.Channels",
    "approvals.webhooks.config.Webhooks",
    "approvals.hooks.config.Hooks",
    "agents.automation.config.Schedules",
    "agents.automation.config.Triggers",
    "approvals.retention.config.Retention",
)

EntryT = TypeVar("EntryT", bound=Entry)
RowT = TypeVar("RowT", bound=TeamSetting)


class Section(Generic[EntryT, RowT]):
    """A field is kept in the column of its name, or for a duration in ``NAME_seconds``.

    A subclass extends ``fill`` and ``read`` for the fields that are kept in another way.
    """

    key: ClassVar[str]
    noun: ClassVar[str]
    advice: ClassVar[str] = ""
    built_in: ClassVar[frozenset[str]] = frozenset()  # Names that exist without an entry.
    prunable: ClassVar[bool] = True
    layout: ClassVar[Layout] = Layout()
    spec: type[EntryT]
    table: type[RowT]

    def rows(self, team: Team) -> Iterable[RowT]:
        return self.table._default_manager.filter(team=team).order_by("id")

    def discovered(self, team: Team) -> set[str]:
        """Like ``built_in``, for names that only this team has."""
        return set()

    def exists(self, row: RowT) -> bool:
        """False for a row that outlives its entry."""
        return True

    def check(self, entry: EntryT, row: RowT, scope: Scope) -> Iterable[Fault]:
        """Faults that depend on what is stored. For a new entry, ``row`` is blank."""
        return ()

    def fill(self, entry: EntryT, row: RowT, scope: Scope) -> None:
        for field, column in self._columns.items():
            setattr(row, column, getattr(entry, field))

    def generate(self, row: RowT) -> dict[str, str]:
        """Give a filled row the secrets that it lacks. They are shown once, by their fields."""
        return {}

    def read(self, row: RowT) -> dict[str, Any]:
        return {field: getattr(row, column) for field, column in self._columns.items()}

    def warn(self, entry: EntryT, scope: Scope) -> Iterable[Fault]:
        """What is allowed but is probably a mistake. Asked once every entry is saved."""
        return ()

    def remove(self, row: RowT) -> None:
        row.delete()

    def export(self, row: RowT) -> dict[str, Any]:
        """The entry as a file would declare it, without secrets or defaults."""
        return self.entry(row).model_dump(mode="json", exclude_defaults=True)

    def snapshot(self, row: RowT) -> dict[str, Any]:
        """Everything that the row holds, in a form to compare and to show."""
        return self.entry(row).model_dump(mode="json")

    def entry(self, row: RowT) -> EntryT:
        return cast(EntryT, self.spec.model_construct(**self.read(row)))

    @cached_property
    def _columns(self) -> dict[str, str]:
        columns = {column.name for column in self.table._meta.fields if not column.is_relation}
        return {
            name: column
            for name, field in self.spec.model_fields.items()
            for column in (name, f"{name}_seconds")
            if column in columns and not field.exclude
        }


@cache
def sections() -> dict[str, Section[Any, Any]]:
    return {section.key: section for section in (import_string(path)() for path in SECTIONS)}
