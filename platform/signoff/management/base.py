"""What the operator's commands have in common."""

import io
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from django.core.management.base import BaseCommand


class SignoffCommand(BaseCommand):
    """A command for operators: quick to start, and without Django's options in its help."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def announce(self, text: str) -> None:
        """Print at once, even when the output goes to a file or a pipe."""
        self.stdout.write(text)
        self.stdout.flush()


def actions_of(parser: ArgumentParser) -> Callable[[str, str], ArgumentParser]:
    """Returns a function that adds an action, given its name and what it does."""
    actions = parser.add_subparsers(title="actions", dest="action", required=True)
    return lambda name, text: actions.add_parser(name, help=text, description=text)


def not_empty(text: str) -> str:
    """The type of an option whose absence means more, such as every team or no expiry.

    A shell variable that is not set must not pass for leaving the option out.
    """
    if not text.strip():
        raise ArgumentTypeError("it is empty. Give a value, or leave it out.")
    return text


def print_in_utf8() -> None:
    """For output that is a file, whose encoding must not depend on the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
