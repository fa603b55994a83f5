"""From a team's model rows to what the providers need."""

import os
from functools import partial
from uuid import UUID

from agents.models import Agent, Job, LanguageModel
from agents.providers.types import Api, Deadlines, Endpoint, Prices
from signoff.db import threads


def endpoint_for(model: LanguageModel, agent: Agent | None = None) -> Endpoint:
    """The agent's sampling settings, where it has any, go before the model's."""
    own = agent or model
    return Endpoint(
        name=model.name,
        api=Api(model.api),
        base_url=model.base_url,
        model=model.model,
        context_window=model.context_window,
        api_key=_key_of(model),
        reread_key=partial(threads.read, _read_key, model.id),
        allow_private=model.allow_private,
        temperature=model.temperature if own.temperature is None else own.temperature,
        max_output_tokens=own.max_output_tokens or model.max_output_tokens,
        reasoning_effort=own.reasoning_effort or model.reasoning_effort or None,
        replay_reasoning=model.replay_reasoning,
        strict_roles=model.strict_roles,
        native_schema=model.native_schema,
        vision=model.vision and model.api != Api.DEMO,
        prices=_prices_of(model),
        deadlines=Deadlines(
            model.first_token_timeout_seconds, model.progress_timeout_seconds, model.timeout_seconds
        ),
    )


def endpoints_for(model: LanguageModel, agent: Agent | None = None) -> tuple[Endpoint, ...]:
    """The model and then its fallbacks. Their own fallbacks are not followed."""
    rows = LanguageModel.objects.filter(team=model.team_id, name__in=model.fallbacks)
    by_name = {row.name: row for row in rows}
    chain = [model, *(by_name[name] for name in model.fallbacks if name in by_name)]
    return tuple(endpoint_for(link, agent) for link in chain)


def endpoints_for_job(team_id: UUID, name: Job.Name) -> tuple[Endpoint, ...]:
    """Empty if the team names no model for it."""
    job = Job.objects.select_related("model").filter(team=team_id, name=name).first()
    return endpoints_for(job.model) if job else ()


def _key_of(model: LanguageModel) -> str:
    return (os.environ.get(model.api_key_env, "") if model.api_key_env else model.api_key).strip()


def _read_key(model_id: UUID) -> str:
    model = LanguageModel.objects.filter(id=model_id).first()
    return _key_of(model) if model else ""


def _prices_of(model: LanguageModel) -> Prices | None:
    if model.input_price is None or model.output_price is None:
        return None
    return Prices(model.input_price, model.output_price, model.cached_price)
