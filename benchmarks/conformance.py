"""Runs client scenarios of @modelcontextprotocol/conformance against Signoff's MCP connection.

The suite starts a server for each scenario, and this module again as the client. That client
lists and defines the tools as a turn would, and calls them in a model's place.
"""

import argparse
import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
from tempfile import TemporaryDirectory

_SAMPLES = {"number": 2, "integer": 2, "boolean": True, "array": [], "object": {}}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    parser.add_argument("suite", help="the suite's executable, in node_modules/.bin")
    parser.add_argument("--only", default="", help="a regular expression for scenarios")
    options = parser.parse_args()
    listing = subprocess.check_output([options.suite, "list", "--client"], text=True)
    for scenario in re.findall(r"^\s+- (\S+)", listing, re.MULTILINE):
        if re.search(options.only, scenario):
            print(f"{scenario:45} {run_scenario(options.suite, scenario)}", flush=True)


def run_scenario(suite: str, scenario: str) -> str:
    client = shlex.join([sys.executable, "-m", "benchmarks.conformance"])
    command = [suite, "client", "--command", client, "--scenario", scenario, "--timeout", "60000"]
    with TemporaryDirectory() as folder:
        environment = os.environ | {"SIGNOFF_DATA_DIR": folder}
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    tally = re.search(r"Passed: .*", run.stdout + run.stderr)
    return f"{'FAIL' if run.returncode else 'pass'}  {tally[0] if tally else ''}"


class Person:
    """Sends each form back with its defaults, and with samples where it demands more."""

    async def on_progress(self, progress, total, message):
        pass

    async def on_question(self, message, form):
        from agents.tools.question_forms import checked_form, checked_values

        values = checked_values(checked_form(form), samples_for(form))
        return {"action": "accept", "content": values}


def samples_for(schema):
    fields = schema.get("properties", {})
    wanted = (name for name in schema.get("required", []) if "default" not in fields[name])
    return {name: _SAMPLES.get(fields[name].get("type"), "text") for name in wanted}


def calls_for(tools):
    if given := json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get("toolCalls"):
        return [(call["name"], call["arguments"]) for call in given]
    schemas = {tool["source"]["name"]: tool["schema"] for tool in tools}
    if os.environ["MCP_CONFORMANCE_SCENARIO"].endswith("preservation"):
        echo = next(name for name in schemas if "echo" in name)
        return [(echo, {"schema": schema}) for name, schema in schemas.items() if name != echo]
    return [(name, samples_for(schema)) for name, schema in schemas.items()]


async def act_as_client(url):
    from agents.mcp.connection import Connection
    from agents.mcp.definitions import define
    from agents.mcp.errors import Refusal
    from agents.mcp.models import Link, Server
    from signoff.network import outbound

    connection = Connection(Link(server=Server(url=url, allow_private=True)))
    try:
        tools, _ = define("suite", await connection.list_tools(), [])
        for name, arguments in calls_for(tools):
            try:
                print(await connection.call(name, arguments, Person()))
            except Refusal as refusal:  # A model would be shown it, and go on.
                print(refusal)
    finally:
        connection.close()
        await connection.task
        await outbound.close_clients()


if __name__ == "__main__" and "MCP_CONFORMANCE_SCENARIO" in os.environ:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "signoff.settings"
    django.setup()
    asyncio.run(act_as_client(sys.argv[-1]))
elif __name__ == "__main__":
    main()
