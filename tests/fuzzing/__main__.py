"""Runs schemathesis against a real server: ``python -m tests.fuzzing [ITS OPTIONS]``.

The server is given addresses that were made up, and must dial none. So all of this runs in a
sandbox with no network and a read-only disk, and in it the server is refused every connection but
those to the scripted server. The caller is no operator, and so cannot give it commands.
"""

import os
import sys
from pathlib import Path

from tests.rig.servers import find_program

PROJECT = Path(__file__).parents[2]
SANDBOX = [
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"),
    *("--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run", "--tmpfs", "/tmp"),
    *("--ro-bind", PROJECT, PROJECT, "--chdir", "/tmp", "--hostname", "fuzzing"),
    *("--setenv", "TMPDIR", "/tmp", "--setenv", "PYTHONPATH", PROJECT),
    *("--setenv", "DJANGO_SETTINGS_MODULE", "tests.settings"),
    # A database that is migrated already saves a few seconds.
    *("--ro-bind-try", os.environ.get("FUZZING_DATABASE", "/nothing"), "/run/database"),
]
START = "import django; django.setup(); from tests.fuzzing.run import main; main()"

bubblewrap = find_program("bwrap", "bubblewrap")
os.execv(bubblewrap, [bubblewrap, *SANDBOX, sys.executable, "-c", START, *sys.argv[1:]])
