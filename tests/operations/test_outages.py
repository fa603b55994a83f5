"""The database is really stopped, and the disk is really full."""

import json
import os
import resource
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from tests.operations.monitors import TOKEN, metrics_become, readiness_becomes
from tests.rig.databases import SQLITE_FILE
from tests.rig.remote import RemoteWorld
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, say


def start_a_tool(remote):
    hold = Hold()
    remote.configure()
    remote.server.tool("notify", "Sent.", hold=hold)
    remote.server.script(call("notify"), say("Done."))
    chat = remote.chat()
    chat.send("Acknowledged.")
    assert hold.reached.wait(20)
    return chat, hold


def assert_nothing_was_lost(remote, chat):
    assert (chat.ended()["output"], chat.statuses()) == ("Done.", ["succeeded"])
    assert len(remote.server.effects) == 1
    assert remote.server.requests[-1].results == ["Sent."]
    said = [message["text"] for message in chat.list("messages") if message["role"] == "user"]
    assert said == ["Acknowledged."]


def code_of(response):
    assert (response.status_code, response.json()["retryable"]) == (503, True)
    assert response.headers["Retry-After"]
    return response.json()["code"]


def test_without_postgresql_requests_get_503_and_turns_go_on_once_it_is_back(new_remote):
    environment = {
        "DJANGO_SETTINGS_MODULE": "tests.operations.impatient",
        "SIGNOFF_LEASE_SECONDS": "60",
        "SIGNOFF_METRICS_TOKEN": TOKEN,
    }
    remote = new_remote("cluster", environment=environment)
    site = remote.site
    chat, hold = start_a_tool(remote)
    browser = site.api()
    browser.cookies["sessionid"] = "x" * 32

    with ThreadPoolExecutor() as threads:
        wait = f"turns/{chat.last_turn}?wait=2"
        under_way = threads.submit(remote.request, "GET", wait)
        metrics_become(site.url, {"signoff_open_streams": 1, "signoff_database_up": 1})
        site.postgres.stop()
        try:
            hold.release()
            post = threads.submit(remote.request, "POST", f"{chat.path}/messages", {"text": "No."})
            fresh = threads.submit(remote.request, "GET", wait)
            page = browser.get("/")
            assert (page.status_code, "The database is unreachable" in page.text) == (503, True)
            codes = {code_of(request.result()) for request in (under_way, post, fresh)}
            assert codes == {"database_unavailable"}
            readiness_becomes(site.url, 503, "unavailable", database="unreachable")
            metrics_become(site.url, {"signoff_database_up": 0})
            assert site.api().get("/healthz").ok
        finally:
            site.postgres.start()

    readiness_becomes(site.url, 200, "ready")
    wait_for(lambda: remote.request("GET", chat.path).ok)
    assert_nothing_was_lost(remote, chat)


@pytest.fixture
def small_site(new_site):
    """Its data directory is a small disk of its own, where this user may mount one."""
    site = new_site(environment={"SIGNOFF_LEASE_SECONDS": "60"})
    database = shutil.move(site.data_dir / SQLITE_FILE, site.directory)
    with suppress(FileNotFoundError):
        mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", site.data_dir]
        subprocess.run(mount, capture_output=True)
    shutil.move(database, site.data_dir)
    yield site
    site.kill()
    if site.data_dir.is_mount():
        subprocess.run(["umount", site.data_dir], check=True)


@contextmanager
def full_disk(site):
    """Without a disk of its own, the server is forbidden to make its database any larger."""
    if site.data_dir.is_mount():
        with (site.data_dir / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(site.data_dir).free)
        yield
        os.remove(ballast.name)
    else:
        usual = resource.prlimit(site.web.pid, resource.RLIMIT_FSIZE)
        size = (site.data_dir / f"{SQLITE_FILE}-wal").stat().st_size
        resource.prlimit(site.web.pid, resource.RLIMIT_FSIZE, (size, usual[1]))
        yield
        resource.prlimit(site.web.pid, resource.RLIMIT_FSIZE, usual)


def test_on_a_full_disk_writes_get_503_and_turns_go_on_once_there_is_room(small_site, server):
    site = small_site
    remote = RemoteWorld(site, server)
    site.start()
    chat, hold = start_a_tool(remote)

    with full_disk(site):
        code = code_of(remote.request("POST", f"{chat.path}/messages", {"text": "No."}))
        hold.release()
        site.web.wait_for_line("is tried again")
        assert remote.get(f"turns/{chat.last_turn}?wait=0.1")["status"] == "running"
        if site.data_dir.is_mount():
            assert code == "disk_full"
            readiness_becomes(site.url, 200, "degraded", disk="full")
            assert "0 MB free. Make room" in site.run("doctor", check=False).stdout
            server.script(say("Done."))  # The doctor has asked the model too.

    assert_nothing_was_lost(remote, chat)
    events = json.dumps(chat.events())
    site.restart()
    assert json.dumps(chat.events()) == events
