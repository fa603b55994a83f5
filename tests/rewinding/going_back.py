"""Having turns, and rewinding them."""

from agents.workspaces.actions import workspace_for
from tests.scripted import call, say

WRITES = [{"name": "writes", "tool": "write_file", "effect": "allow"}]


def have(chat, text, *replies, **fields):
    """A turn with these rounds, and then an answer that repeats the text. Return its id."""
    chat.world.server.script(*replies, say(f"Re: {text}"))
    return chat.ask(text, **fields)["id"]


def writing(path, content):
    return call("write_file", {"path": path, "content": content})


def home(world):
    return workspace_for(world.cast.owner).home


def files_of(world):
    return {path.name: path.read_text() for path in home(world).glob("*.md")}


def rewind(chat, turn, member=None, status=200, **fields):
    return chat.world.post(f"{chat.path}/rewind", {"before_turn": turn, **fields}, member, status)


def next_prompt(chat, text="Next."):
    have(chat, text)
    return chat.world.server.requests[-1]


def said(request):
    return [text for _, text in request.messages]


def marks(chat, what):
    return [row["rewound"] for row in chat.list(what)]
