"""What happens in the sandbox."""

import json
import shutil
import socket
import sys
from pathlib import Path

import schemathesis
from schemathesis.cli import schemathesis as command

from tests.fuzzing.scene import Scene
from tests.rig.databases import SQLITE_FILE
from tests.rig.schemas import closed
from tests.rig.site import Site
from tests.scripted import ScriptedServer

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
# It never ends. tests/openapi/test_document.py checks such events.
ENDLESS = "stream_events"


def main():
    if Path("/proc/net/route").read_text().splitlines()[1:] or socket.gethostname() != "fuzzing":
        sys.exit("This needs its sandbox. Run `python -m tests.fuzzing`.")
    with ScriptedServer() as server:
        site = Site(Path.cwd(), environment={"SIGNOFF_LIMIT_REQUESTS_PER_MINUTE": "1000000"})
        site.environment["PYTHONPATH"] = str(Path(__file__).with_name("guard"))
        site.environment["FUZZING_PORTS"] = f"{site.port} {server.origin.rpartition(':')[2]}"
        if (migrated := Path("/run/database")).exists():
            site.data_dir.mkdir()
            shutil.copy(migrated, site.data_dir / SQLITE_FILE)
        try:
            fuzz(Scene(site.start(), server))
        finally:
            site.kill()
            if "Traceback" in site.web.log:
                print(site.web.log[-50_000:])
                sys.exit(1)


def fuzz(scene):
    document = scene.get("openapi.json")
    Path("openapi.json").write_text(json.dumps(closed(document)))
    tried, succeeded = set(), set()

    @schemathesis.hook
    def before_call(context, case, kwargs):
        scene.make_real(case)

    @schemathesis.hook
    def after_call(context, case, response):
        tried.add(id := case.operation.definition.raw["operationId"])
        if response.status_code < 300 and case.method.lower() == case.operation.method.lower():
            succeeded.add(id)

    options = ["--url", document["servers"][0]["url"], "--checks", ",".join(CHECKS)]
    options += ["--header", f"Authorization: Bearer {scene.accounts['admin'].token}"]
    options += ["--exclude-operation-id", ENDLESS, "--suppress-health-check", "all"]
    options += ["--phases", "coverage,fuzzing"]
    try:
        command(["run", "openapi.json", "--warnings", "off", *options, *sys.argv[1:]])
    finally:
        print("Never succeeded:", *sorted(tried - succeeded))
        print(f"{len(succeeded)} of {len(tried)} operations succeeded at least once.")
