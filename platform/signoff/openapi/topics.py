"""The document's tags. A route belongs to the one that lists the first word of its path."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    name: str
    description: str = ""
    words: str = ""


TOPICS = (
    Topic(
        "Sessions",
        "Start a conversation with an agent, send it messages and read what happened.",
        "sessions agents models commands profiles demo",
    ),
    Topic(
        "Turns",
        "Wait for an answer, stop work, and run or look into a call.",
        "turns tasks calls awaited-calls",
    ),
    Topic(
        "Inbox",
        "Decide approvals and top-ups, answer questions, and revoke grants.",
        "inbox approvals questions unknowns top-ups grants",
    ),
    Topic(
        "Automation",
        "Start agents by the clock or from outside.",
        "schedules schedule-preview triggers",
    ),
    Topic("Files", "The caller's workspace, and files sent with messages.", "files attachments"),
    Topic(
        "Memory and skills", "What agents remember, and what they know how to do.", "notes skills"
    ),
    Topic("Usage", "What was spent, and how long approvals took.", "usage budgets"),
    Topic("Audit", "The team's trail of who did and allowed what.", "audit"),
    Topic(
        "Deliveries",
        "What Signoff sends to people and systems.",
        "webhooks hooks webhook-deliveries notifications",
    ),
    Topic("MCP servers", "Their state and tools, and people's own tokens for them.", "mcp"),
    Topic("Account", "The caller's profile, password and tokens.", "me"),
    Topic("Members", "Who is in the team.", "members invitations service-accounts users"),
    Topic(
        "Settings",
        "Every section of the team file, an entry at a time. Admins change, and auditors read.",
        "settings retention",
    ),
)


def topic_of(path: str) -> Topic:
    word = path.split("/")[1]
    listed = (topic for topic in TOPICS if word in topic.words.split())
    return next(listed, Topic(word.replace("-", " ").capitalize()))


def place_of(path: str) -> int:
    """In the order of the topics and of their words. What none lists comes last."""
    words = [word for topic in TOPICS for word in topic.words.split()]
    return words.index(word) if (word := path.split("/")[1]) in words else len(words)
