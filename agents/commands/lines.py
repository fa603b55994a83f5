"""``!line``: the sender has the agent's shell run a command, with no model in between."""

from fnmatch import fnmatchcase

from agents import actions
from agents.access import require_part
from agents.commands.registry import Answer, Command, Invocation, mistyped
from agents.models import Agent, Message
from agents.shell.tools import COMMAND_CHARACTERS, shell
from signoff.errors import Conflict


def has_shell(agent: Agent) -> bool:
    return any(fnmatchcase(shell.name, pattern) for pattern in agent.tools)


def _run_line(invocation: Invocation) -> Answer:
    """Which agents have a shell is the team's decision, and typing gives nobody another."""
    member, session, line = invocation.member, invocation.session, invocation.argument
    require_part(member, session)
    if not has_shell(session.agent):
        detail = (
            f"text: The agent {session.agent.name} has no shell, so no command can run here. "
            "To send this as a message, put a space before the !."
        )
        raise Conflict("no_shell", detail, field="text")
    if len(line) > COMMAND_CHARACTERS:
        raise mistyped(f"A command has at most {COMMAND_CHARACTERS:,} characters.")
    accepted = actions.post_message(member, session, f"!{line}", kind=Message.Typed.SHELL)
    return Answer(message_id=accepted.message_id, turn_id=accepted.turn_id)


LINE = Command("!", "Run a command in the sandbox", _run_line, "COMMAND", on_start_page=True)
