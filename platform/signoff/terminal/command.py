import os
import signal
import sys
from typing import Any

from django.core.management.base import CommandParser

from signoff.errors import Problem
from signoff.management.base import SignoffCommand, not_empty
from signoff.terminal.client import DEFAULT_URL, Client
from signoff.terminal.screen import Screen, harmless


class ClientCommand(SignoffCommand):
    """A command that works on a site through its API, with the token in SIGNOFF_TOKEN."""

    client: Client
    screen: Screen

    def add_arguments(self, parser: CommandParser) -> None:
        parser.epilog = "Set SIGNOFF_TOKEN to an API token."
        parser.add_argument(
            "--url", type=not_empty, help=f"The site. By default SIGNOFF_URL, or {DEFAULT_URL}."
        )

    def execute(self, *args: Any, **options: Any) -> None:
        self.client, self.screen = Client.from_environment(options["url"]), Screen()
        try:
            super().execute(*args, **options)
        except BrokenPipeError:  # As after ``| head``. Python would flush again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)
        except Problem as problem:
            self.screen.end_line()
            raise Problem(problem.code, harmless(problem.detail)) from problem
