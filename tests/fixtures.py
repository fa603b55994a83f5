"""A running kernel, a scripted outside world, and a team that uses them through the API."""

from dataclasses import replace

import pytest

from agents.kernel import faults
from agents.providers import retry
from tests.rig.kernel import COMMITS, Kernel
from tests.rig.promises import check_promises
from tests.rig.remote import RemoteWorld
from tests.rig.sites import SHAPES
from tests.rig.world import World, move_team
from tests.scripted import ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted
    assert not scripted.violations


@pytest.fixture
def kernel(database, settings, monkeypatch):
    quick = retry.RetryPolicy(first_wait_seconds=0.001, auth_waits_seconds=(0, 0, 0))
    monkeypatch.setattr(retry, "POLICY", quick)
    settings.DRAIN_SECONDS = 0
    settings.LIMITS = replace(settings.LIMITS, requests_per_minute=10**6)  # Tests poll.
    commits = set()
    monkeypatch.setattr(faults, "hook", lambda name, side: commits.add(name))
    with Kernel() as running:
        yield running
    assert commits <= set(COMMITS)


@pytest.fixture
def world(cast, api, server, kernel, seeded, caplog):
    """Whatever a test does with it, the kernel's promises are checked afterwards."""
    world = World(cast, api, server, kernel)
    if "world" in seeded:
        move_team(seeded["world"], server)
    else:
        world.configure()
    yield world
    kernel.crash()
    check_promises(world)
    errors = [record for record in caplog.get_records("call") if record.levelname == "ERROR"]
    assert world.expects_errors or not errors


@pytest.fixture
def new_remote(new_site, server):
    """Make a running site of real processes, with the same team as ``world`` has."""

    def make(shape, *, workers=1, environment=None):
        unlimited = {"SIGNOFF_LIMIT_REQUESTS_PER_MINUTE": "1000000"}
        site = new_site(shape, workers=workers, environment=unlimited | (environment or {}))
        remote = RemoteWorld(site, server)
        site.start()
        return remote

    return make


@pytest.fixture(params=SHAPES)
def remote(request, new_remote):
    return new_remote(request.param)
