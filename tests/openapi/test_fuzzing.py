"""schemathesis against a real server. ``python -m tests.fuzzing`` runs it for longer."""

import os
import re
import subprocess
import sys

import pytest

from tests.rig.servers import find_program, or_skip


@pytest.mark.timeout(600)
def test_made_up_requests_get_no_500_and_no_answer_that_is_not_declared(
    pytestconfig, sqlite_template
):
    or_skip(find_program, "bwrap", "bubblewrap")
    options = ["--seed", "1", "--phases", "fuzzing", "--max-examples", "2"]

    done = subprocess.run(
        [sys.executable, "-m", "tests.fuzzing", *options],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"FUZZING_DATABASE": str(sqlite_template)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    succeeded, tried = map(int, re.search(r"(\d+) of (\d+) operations", done.stdout).groups())
    assert succeeded > 0.75 * tried, "Most requests must get past the checks of their input."
