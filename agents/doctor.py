"""What ``signoff doctor`` checks of each team: its models, and the variables that it names."""

import asyncio
import os
from collections.abc import Iterator

from agents import toolbox
from agents.endpoints import endpoint_for
from agents.models import HttpTool, Job, LanguageModel
from agents.providers.probe import probe
from agents.providers.types import Endpoint, ModelError
from signoff.doctor.findings import Finding, broken, note, ok, quote
from signoff.network import outbound


def check_models() -> Iterator[Finding]:
    models = LanguageModel.objects.select_related("team").order_by("team__name", "name")
    if not models:
        yield note("models", "No team has one. Connect one in the browser, or apply a team file.")
    painters = set(
        Job.objects.filter(name=Job.Name.GENERATE_IMAGES).values_list("model", flat=True)
    )
    endpoints = {}
    for model in models:
        subject = f"model {model.team.name}/{model.name}"
        if _is_unset(model.api_key_env):
            yield _unset(subject, model.api_key_env)
        elif model.id in painters:
            yield note(subject, "It generates images, which cost money, so it is not tried.")
        else:
            endpoints[subject] = endpoint_for(model)
    yield from asyncio.run(_ask_all(endpoints))


def check_tools() -> Iterator[Finding]:
    """A tool is never called: that might have an effect."""
    for tool in HttpTool.objects.select_related("team").order_by("team__name", "name"):
        if _is_unset(tool.bearer_token_env):
            yield _unset(f"tool {tool.team.name}/{tool.name}", tool.bearer_token_env)


def check_packages() -> Iterator[Finding]:
    for fault in toolbox.PACKAGES.faults:
        yield broken("packages", f"{quote(fault)}. Mend or uninstall that package.")


async def _ask_all(endpoints: dict[str, Endpoint]) -> list[Finding]:
    try:
        return await asyncio.gather(*(_ask(*pair) for pair in endpoints.items()))
    finally:
        await outbound.close_clients()


async def _ask(subject: str, endpoint: Endpoint) -> Finding:
    try:
        await probe(endpoint)
    except ModelError as error:
        # The message quotes a server, and goes to a terminal.
        return broken(subject, "".join(filter(str.isprintable, error.message)))
    return ok(subject, "It answers.")


def _is_unset(variable: str) -> bool:
    return bool(variable) and not os.environ.get(variable, "").strip()


def _unset(subject: str, variable: str) -> Finding:
    return broken(subject, f"{variable} is not set. Set it for every process that runs turns.")
