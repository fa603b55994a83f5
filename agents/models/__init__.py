from agents.models.catalog import Agent, HttpTool, Job, LanguageModel
from agents.models.history import Call, Frame, Message, Summary
from agents.models.records import Event, EventType, ModelCall
from agents.models.sessions import Mail, Outcome, Runner, Session, Task, Turn

__all__ = [
    "Agent",
    "Call",
    "Event",
    "EventType",
    "Frame",
    "HttpTool",
    "Job",
    "LanguageModel",
    "Mail",
    "Message",
    "ModelCall",
    "Outcome",
    "Runner",
    "Session",
    "Summary",
    "Task",
    "Turn",
]
