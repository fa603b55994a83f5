import sys
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from django.core.management.base import CommandParser

from signoff.errors import Invalid
from signoff.management.base import not_empty
from signoff.terminal.client import Json, Refused
from signoff.terminal.command import ClientCommand
from signoff.terminal.conversation import Conversation, Status, report_outcome
from signoff.text import decode_text


class Command(ClientCommand):
    help = "Talk to an agent. With a prompt, print its answer and exit."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="- reads standard input.")
        whom = parser.add_mutually_exclusive_group()
        whom.add_argument("--agent", type=not_empty, help="Not needed if the team has only one.")
        whom.add_argument(
            "--session", type=not_empty, metavar="ID", help="Go on with this session."
        )
        parser.add_argument(
            "--wait", action="store_true", help="With a prompt, wait for other people's decisions."
        )

    def handle(self, *args: Any, prompt: list[str], **options: Any) -> None:
        if not (prompt or options["session"] or self.screen.is_interactive):
            prompt = ["-"]
        text = " ".join(decode_text(sys.stdin.buffer.read()) if p == "-" else p for p in prompt)
        if prompt and not text.strip():
            raise Invalid("no_prompt", "The prompt is empty. Give one as an argument, or pipe it.")
        session = self._open(options["session"], options["agent"])
        converses = self.screen.is_interactive and not prompt
        conversation = Conversation(
            self.client, self.screen, session["id"], waits=converses or options["wait"]
        )
        if converses:
            self._converse(conversation, session)
        elif prompt:  # Whatever was piped in, the user did not type it.
            sys.exit(conversation.send(text, verbatim="-" in prompt))
        else:
            sys.exit(self._collect(conversation, session))

    def _open(self, session: str | None, agent: str | None) -> Json:
        if session:  # An id, or the address of the session's page.
            id = session.strip().rstrip("/").rpartition("/")[2]
            return self.client.get(f"sessions/{quote(id, safe='')}")
        names = [each["name"] for each in self.client.all("agents")]
        if agent is None and len(names) == 1:
            agent = names[0]
        if agent not in names:
            choice = f"Use one of {', '.join(names)}." if names else "The team has no agents yet."
            raise Invalid("unknown_agent", f"--agent: {choice}")
        return self.client.post("sessions", {"agent": agent, "label": "signoff chat"})

    def _collect(self, conversation: Conversation, session: Json) -> Status:
        """The answer of the session's open turn, or else of its latest."""
        if session["active_turn"]:
            return conversation.follow(session["active_turn"], session)
        turns = self.client.get(f"sessions/{session['id']}/turns?order=newest&limit=1")["results"]
        if not turns:
            raise Invalid("no_prompt", "That session has no turn yet. Give a prompt.")
        self.screen.write(turns[0]["output"] or "")
        self.screen.end_line()
        return report_outcome(self.screen, turns[0])

    def _converse(self, conversation: Conversation, session: Json) -> None:
        with suppress(ImportError):
            import readline

            readline.parse_and_bind("set enable-bracketed-paste on")  # A paste is one message.
        self.screen.tell(f"{session['agent']} at {self.client.url}/sessions/{session['id']}")
        self.screen.tell("/help lists commands. Ctrl-C stops a turn, and Ctrl-D leaves.")
        if session["active_turn"] or session["title"]:
            self._collect(conversation, session)
        with suppress(EOFError):
            while True:
                if (text := self.screen.read_message()).strip():
                    try:
                        conversation.send(text)
                    except Refused as refusal:
                        self.screen.tell(refusal.detail)
        self.screen.tell()
