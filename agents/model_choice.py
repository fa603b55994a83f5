"""Which model a session's root frame asks: its agent's, or one that a person chose."""

from uuid import UUID

from django.db.models import Q, QuerySet

from agents.models import Agent, Job, LanguageModel, Session
from agents.providers.types import Api
from signoff.errors import Conflict, Invalid
from signoff.text import clean_text, shorten


def offered_models(team_id: UUID) -> QuerySet[LanguageModel]:
    """Neither the scripted demo, nor a model that is only there to draw images."""
    draws = Job.objects.filter(team=team_id, name=Job.Name.GENERATE_IMAGES).values("model")
    talks = Agent.objects.filter(team=team_id, retired=False).values("model")
    models = LanguageModel.objects.filter(team=team_id).exclude(api=Api.DEMO)
    return models.filter(~Q(id__in=draws) | Q(id__in=talks)).order_by("name")


def chosen_model(agent: Agent, name: str) -> LanguageModel | None:
    """None if nothing was chosen, or the choice no longer holds."""
    if not name or agent.lock_model:
        return None
    return offered_models(agent.team_id).filter(name=name).first()


def model_of(session: Session) -> LanguageModel | None:
    return chosen_model(session.agent, session.model) or session.agent.model


def checked_model(agent: Agent, name: str) -> str:
    """The name to store. It is empty for the agent's own model, whichever that comes to be."""
    name = clean_text(name).strip()
    if not name or (agent.model and agent.model.name == name):
        return ""
    if agent.lock_model:
        detail = f"model: The agent {agent.name} is locked to its own model."
        raise Conflict("model_locked", detail, field="model")
    if chosen_model(agent, name) is None:
        names = ", ".join(offered_models(agent.team_id).values_list("name", flat=True)[:20])
        advice = f"Use one of: {names}." if names else "The team has none to switch to."
        detail = f"model: There is no model named {shorten(name, 80)!r}. {advice}"
        raise Invalid("unknown_model", detail, field="model")
    return name
