"""The units and the Compose file, which no test can start, agree with the code and each other."""

from pathlib import Path

from ruamel.yaml import YAML

from signoff.environment import Environment
from signoff.process.stopping import MARGIN_SECONDS

DEPLOY = Path(__file__).parents[2] / "deploy"


def settings_of(unit):
    lines = (DEPLOY / "systemd" / unit).read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))


def test_supervisors_wait_for_a_process_to_drain():
    needed_seconds = Environment.read({}).drain_seconds + MARGIN_SECONDS
    services = YAML(typ="safe").load(DEPLOY / "compose.yaml")["services"]
    for name in ("web", "worker"):
        assert int(services[name]["stop_grace_period"].removesuffix("s")) > needed_seconds
    assert int(settings_of("signoff-web.service")["TimeoutStopSec"]) > needed_seconds


def test_the_two_units_differ_only_in_what_they_start():
    web, worker = settings_of("signoff-web.service"), settings_of("signoff-worker@.service")
    differing = {name for name, _ in web.items() ^ worker.items()}
    assert differing == {"Description", "ExecStart", "Environment"}
