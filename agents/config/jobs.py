"""The ``jobs`` section of the team file: which model does work that is no agent's own."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field

from agents.config import layouts
from agents.config.models import ModelName
from agents.models import Job
from agents.providers.types import Api
from signoff.accounts.models import Team
from signoff.teamfile.faults import Fault, quoted
from signoff.teamfile.scope import Scope
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry
from signoff.teamfile.values import one_of


class JobEntry(Entry):
    name: Annotated[str, one_of(Job.Name.values)] = Field(title="Job")
    model: ModelName


class Jobs(Section[JobEntry, Job]):
    key = "jobs"
    noun = "job"
    layout = layouts.JOBS
    spec = JobEntry
    table = Job

    def rows(self, team: Team) -> Iterable[Job]:
        return Job.objects.filter(team=team).select_related("model").order_by("id")

    def fill(self, entry: JobEntry, row: Job, scope: Scope) -> None:
        super().fill(entry, row, scope)
        row.model = scope["models"].rows[entry.model]

    def read(self, row: Job) -> dict[str, Any]:
        return super().read(row) | {"model": row.model.name}

    def warn(self, entry: JobEntry, scope: Scope) -> Iterator[Fault]:
        model, name = scope["models"].rows[entry.model], quoted(entry.model)
        if entry.name == Job.Name.DESCRIBE_IMAGES and (model.api == Api.DEMO or not model.vision):
            yield Fault(("model",), f"{name} cannot see images, so it will describe none.")
        if entry.name == Job.Name.GENERATE_IMAGES and model.api in (Api.DEMO, Api.ANTHROPIC):
            yield Fault(("model",), f"{name} has no OpenAI-compatible API, so it will draw none.")
        if entry.name == Job.Name.WRITE_TITLES and model.api == Api.DEMO:
            yield Fault(("model",), f"{name} is a script, so it will write no titles.")
