import socket
import sys

import pytest
from django.db import connection

from agents.mcp.catalogue import links, record_listing
from agents.mcp.doctor import check_servers
from agents.mcp.models import Link, Server
from signoff.errors import Conflict
from signoff.teamfile.entries import remove_entry, save_entry
from signoff.teamfile.faults import Refused
from tests.audit.reading import export
from tests.mcp.conftest import HERE, listed
from tests.scripted import say
from tests.teamfile.files import apply, faults, warnings

FILE = """
team: acme
models: [{name: demo, api: demo, model: scripted}]
mcp_servers: [{name: tracker, command: "notes-server --root '/my notes'"}]
agents:
  - {name: a, model: demo, tools: [tracker__get, "tracker__*"], required_tool: tracker__get}
rules: [{name: r, tool: "*__get", effect: allow}]
pauses: [{name: tracker__close}]
"""


def test_other_sections_may_name_a_servers_tools_before_they_are_known(cast):
    assert warnings(FILE) == []
    assert Server.objects.get().command == ["notes-server", "--root", "/my notes"]
    assert "no tool" in faults(FILE.replace("[tracker__get", "[traker__get"))[0][2]
    with pytest.raises(Conflict, match='used by the agent "a"'):
        remove_entry(cast.admin, "mcp_servers", "tracker")

    record_listing(links().get(), [listed("get"), listed("closed")], "2026-07-28")

    [(_, field, message)] = warnings(FILE)
    assert (field, 'mean "tracker__closed"' in message) == ("pauses[0].name", True)


def test_only_the_operator_points_at_commands_variables_and_private_addresses(cast):
    apply(FILE)
    stored = {"name": "tracker", "command": Server.objects.get().command}
    public = {"name": "other", "url": "https://a.example/mcp"}
    for entry, field in [
        (stored | {"name": "copy"}, "command"),
        (stored | {"command": ["other"]}, "command"),
        (stored | {"env": {"A": "1"}}, "env"),
        (stored | {"pass_env": ["A"]}, "pass_env"),
        (stored | {"per_user": True}, "per_user"),
        (public | {"url": "http://127.0.0.1:1/mcp"}, "url"),
        (public | {"allow_private": True}, "allow_private"),
        (public | {"token_env": "A"}, "token_env"),
        (public | {"command": ["both"]}, "url"),
        (public | {"header": "Host"}, "header"),
        (public | {"name": "a__b"}, "name"),
        ({"name": "neither"}, "url"),
    ]:
        with pytest.raises(Refused) as refusal:
            save_entry(cast.admin, "mcp_servers", entry, as_operator=False)
        assert [fault.field for fault in refusal.value.faults] == [field]
    for entry in (stored | {"untrusted": True}, public | {"token": "secret"}):
        assert save_entry(cast.admin, "mcp_servers", entry, as_operator=False).changes


def test_the_doctor_names_each_cause_and_the_guards_hold_as_it_connects(cast, plain, monkeypatch):
    plain.start()
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    named = plain.origin.replace("127.0.0.1", "tracker.example")
    crash = [sys.executable, "-S", "-c", "raise SystemExit('No licence.')"]
    cases = [
        ({"url": plain.url}, "5 tools, by revision 2025-03-26"),
        ({"command": plain.command()}, "5 tools, by revision 2024-11-05"),
        ({"url": f"{plain.origin}/moved"}, "5 tools"),
        ({"url": f"{plain.origin}/moved", "token": "kept-token"}, "It redirects"),
        ({"url": plain.url, "token": "wrong-token"}, "refused the token"),
        ({"url": plain.url, "token_env": "UNSET_KEY"}, "has not set UNSET_KEY"),
        ({"url": f"{named}/guarded"}, "private or local"),
        ({"url": f"{plain.origin}/guarded"}, "private or local"),
        ({"command": ["no-such-program"]}, "not installed"),
        ({"command": crash}, "It printed: No licence."),
    ]
    for number, (entry, _) in enumerate(cases):
        private = "guarded" not in entry.get("url", "")
        Server(team=cast.team, name=f"s{number}", allow_private=private, **entry).save()

    for finding, (_, cause) in zip(check_servers(), cases, strict=True):
        assert cause in finding.text

    sent = set(zip(plain.got("path"), plain.got("token"), strict=True))
    assert ("/mcp", "Bearer kept-token") not in sent
    assert "/guarded" not in plain.got("path")


@pytest.mark.both_databases
def test_each_person_uses_their_own_token_and_it_stays_with_its_address(world, plain, signed_in):
    plain.offer(listed("ping", description="Pings /feed?key=owners-token"))
    world.connect(url=plain.start(), per_user=True)
    owner, path = signed_in(world.cast.owner), "mcp/connections/tracker"
    for member, token, status in [
        (world.cast.teammate, "teammates-token", 200),
        (world.cast.owner, "two\nlines", 400),
        (world.cast.auditor, "token", 403),
        (world.cast.outsider, "token", 404),
    ]:
        assert world.request("PUT", path, {"token": token}, member).status_code == status
    world.server.respond_with(lambda request: say("Hello."))
    chat = world.chat()
    chat.ask()
    chat.ask()
    [notice] = world.notices()
    assert "token of your own" in notice
    assert plain.got("token") == []

    owner.post("/accounts/connections/tracker", {"token": " owners-token\r\n", "url": plain.url})
    assert world.use("ping")[0][0] == "succeeded"
    assert set(plain.got("token")) == {"Bearer owners-token"}
    [shown] = world.all("mcp/connections")
    assert (shown["has_token"], shown["status"]) == (True, "up")
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM mcp_link")
        stored = cursor.fetchall()
    seen = (shown, stored, owner.get("/accounts/connections").text, export(world.cast.team))
    assert "owners-token" not in str(seen)
    assert world.request("DELETE", path, member=world.cast.teammate).status_code == 204
    assert Link.objects.get().member == world.cast.owner

    world.connect(url=f"{plain.origin}/elsewhere", per_user=True)

    assert not Link.objects.exists()
    assert world.request("PUT", path, {"token": "t", "url": plain.url}).status_code == 409
    chat.ask()
    assert "/elsewhere" not in plain.got("path")


def test_the_manuals_example_applies_without_a_warning(database):
    manual = (HERE.parents[1] / "docs/mcp.md").read_text(encoding="utf-8")
    assert warnings(manual.split("```yaml")[1].split("```")[0]) == []
