"""The ``signoff`` command: Django's management commands, with errors as one line."""

import os
import sys
from importlib.metadata import distributions, version
from typing import NoReturn

import django
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError

from signoff.errors import Problem
from signoff.process.loading import loading

_OWN_APPS = ("signoff", "agents", "approvals")
_HELP = """\
Usage: signoff COMMAND [OPTIONS]

{commands}

Start with `signoff serve`, which prints a link that creates the first admin.
`signoff COMMAND --help` describes a command, and `signoff --version` prints the version.
`signoff help --commands` lists Django's commands as well."""
_NAME_TAKEN = (
    "openai-agents is installed in this environment. It and Signoff both have a package called "
    "`agents`, and overwrite each other's files. Install Signoff in a new environment of its own."
)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(version("signoff"))
        return
    if list(distributions(name="openai-agents")):
        _fail(_NAME_TAKEN)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
    try:
        with loading():
            django.setup()
        if arguments in ([], ["--help"], ["-h"], ["help"]):
            print(_help())
        else:
            management.execute_from_command_line()
    except (Problem, ImproperlyConfigured, OSError, DatabaseError) as error:
        if "--traceback" in arguments:
            raise
        _fail(f"The database failed: {error}" if isinstance(error, DatabaseError) else str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _help() -> str:
    lines = [
        f"  {name:<17}{management.load_command_class(app, name).help}"
        for name, app in sorted(management.get_commands().items())
        if app.partition(".")[0] in _OWN_APPS
    ]
    return _HELP.format(commands="\n".join(lines))


def _fail(message: str) -> NoReturn:
    sys.exit(f"signoff: {message}")
