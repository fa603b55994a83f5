"""What a member is told of the team's agents and models."""

from typing_extensions import TypedDict

from agents.models import Agent, LanguageModel


class AgentData(TypedDict):
    id: str
    name: str
    description: str


def show_agent(agent: Agent) -> AgentData:
    return AgentData(id=str(agent.id), name=agent.name, description=agent.description)


class ModelData(TypedDict):
    name: str
    context_window: int
    vision: bool


def show_model(model: LanguageModel) -> ModelData:
    return ModelData(name=model.name, context_window=model.context_window, vision=model.vision)
