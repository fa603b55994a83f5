"""On a real server: its own clock starts a schedule, and the page's examples work in a shell."""

import json
import subprocess

from agents.automation.examples import example_for
from tests.automation.conftest import JOB, ended, schedule
from tests.scripted import say

MAKE_DUE = """
from django.utils import timezone
from agents.automation.models import Automation
Automation.objects.update(due_at=timezone.now())
"""


def test_a_server_runs_what_is_due_and_takes_the_examples(new_remote):
    remote = new_remote("embedded")
    remote.configure()
    remote.server.respond_with(lambda request: say("Done."))
    rows = [schedule(remote, cron="@yearly")]
    remote.site.run("shell", "--no-imports", "--command", MAKE_DUE)

    for signature in ("standard", "github"):
        row = remote.post("triggers", JOB | {"name": signature, "signature": signature}, status=201)
        script = example_for(signature, row["url"], row["secret"])
        shell = subprocess.run(["sh", "-ec", script], capture_output=True, check=True, timeout=30)
        assert json.loads(shell.stdout)["duplicate"] is False
        rows.append(row)

    assert [[run["status"] for run in ended(remote, row)] for row in rows] == [["succeeded"]] * 3
