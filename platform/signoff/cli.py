"""The ``signoff`` command."""

import os
import sys
from importlib.metadata import version


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(version("signoff"))
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "signoff.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line()
