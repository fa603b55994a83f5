"""Real commands in the real sandbox."""

import subprocess
import sys
from pathlib import Path

import pytest

from agents.shell import sandbox as layout
from agents.shell import watching
from agents.shell.output import PlainText
from agents.workspaces.places import workspace_of
from signoff.limits import MEGABYTE
from signoff.teamfile.entries import save_entry
from signoff.teamfile.faults import Refused
from tests.rig.waiting import wait_for
from tests.shell.conftest import ALLOWED
from tests.skills.files import manifest, upload, zipped
from tests.teamfile.files import warnings


def test_a_command_sees_and_changes_only_what_it_is_given(terminal, settings, monkeypatch):
    monkeypatch.setenv("MAIN_KEY", "a-secret")
    folders = [{"name": "drafts", "everyone": "write"}, {"name": "laws", "everyone": "read"}]
    terminal.configure(ALLOWED, folders=[*folders, {"name": "pay", "everyone": "none"}])
    cast, script = terminal.world.cast, {"bin/run": "#!/bin/sh\necho tidied"}
    for member, name in ((cast.owner, "tidy"), (cast.teammate, "theirs")):
        upload(terminal.world.client(member), zipped({"SKILL.md": manifest(name), **script}))
    places = "/ /usr /etc /dev /skills/tidy shared shared/laws shared/drafts . /tmp"

    result = terminal.run(f"""
        for place in {places}; do touch $place/mine 2>/dev/null && echo wrote $place; done
        for path in {settings.DATA_DIR} {Path.cwd()} /etc/shadow /root /home /run shared/pay; do
            test -e $path && echo saw $path
        done
        ls /skills; /skills/tidy/bin/run
        find /proc -path '/proc/[0-9]*' -prune -o -type f -writable -print -quit 2>/dev/null
        cat /proc/self/oom_score_adj
        cat /proc/*/environ | grep -ac a-secret
        grep CapEff /proc/self/status; unshare -U true 2>/dev/null || echo confined
        rmdir shared 2>/dev/null || whoami; pwd; read -r || echo no input; exit 3
    """)

    assert result.splitlines() == [
        *("Exit status 3.", "", "wrote shared/drafts", "wrote .", "wrote /tmp"),
        *("tidy", "tidied", "1000", "0"),
        *("CapEff:\t0000000000000000", "confined", "agent", "/workspace", "no input"),
    ]
    assert (terminal.home / "mine").exists()
    assert terminal.run("ls /tmp; chmod 0 shared/drafts .") == "Exit status 0."
    assert terminal.run("ls shared/drafts") == "Exit status 0.\n\nmine\n"


def test_the_data_directory_is_hidden_even_among_the_programs(terminal, settings):
    owner = terminal.world.cast.owner
    workspace = workspace_of(owner.team_id, owner.user_id)
    inside = next(p for p in sorted(Path("/usr/lib").iterdir()) if p.is_dir() and any(p.iterdir()))

    def seen():
        names = f"ls -A /usr/lib/{inside.name}/ /lib/{inside.name}/ | grep -cv -e : -e '^$'"
        words = [*layout.sandbox_for(workspace, {}, network=False), "bash", "-c", names]
        return int(subprocess.run(words, capture_output=True, timeout=20).stdout)

    assert seen() > 0
    own, settings.DATA_DIR = settings.DATA_DIR, inside
    try:
        assert seen() == 0
    finally:
        settings.DATA_DIR = own


def test_only_the_operator_gives_the_network_and_that_voids_approvals(terminal):
    world = terminal.world
    dial = f"echo >/dev/tcp/127.0.0.1/{world.server.origin.rpartition(':')[2]}"
    assert terminal.run(dial).startswith("Exit status 1.")
    agent = {"name": "support", "model": "main", "tools": ["shell"], "network": True}
    with pytest.raises(Refused, match="Only the operator"):
        save_entry(world.cast.admin, "agents", agent, as_operator=False)

    terminal.configure()
    chat = terminal.start(dial)
    (without,) = chat.pending()
    terminal.configure(agent={"network": True})
    world.decide(without)
    (again,) = chat.pending()
    assert again["id"] != without["id"]
    world.decide(again)

    chat.ended()
    assert chat.list("calls")[0]["result"] == "Exit status 0."
    assert world.get(chat.path)["untrusted"] == ["shell"]
    save_entry(world.cast.admin, "agents", agent | {"description": "Kept."}, as_operator=False)


def test_each_limit_stops_a_command_and_is_named(terminal, sleepers, monkeypatch):
    monkeypatch.setattr(watching, "DISK_SECONDS", 0.05)
    terminal.limit(
        shell_processes=20,
        shell_memory_bytes=48 * MEGABYTE,
        shell_tmp_bytes=MEGABYTE,
        result_bytes=MEGABYTE,
        workspace_bytes=MEGABYTE,
    )
    hoard = "{ head -c 20M /dev/zero; sleep 100; } | tail -c 20M"
    cases = {
        "yes": "Stopped: It printed more than 1 MB.",
        f"for i in {{1..25}}; do {sleepers.command} & done; wait": "more than 20 processes",
        f"for i in 1 2 3; do {hoard} & done; wait": "more than 48 MB of memory",
        "dd if=/dev/zero of=/dev/null bs=100M count=1": "memory exhausted",
        "head -c 600K /dev/zero | tee /tmp/a >/tmp/b": "No space left",
        "head -c 600K /dev/zero | tee a >b; sleep 100": "The workspace is full.",
        "echo more >c": "File size limit exceeded|Exit status 153",
        "rm b c": "Exit status 0.",
    }
    for command, words in cases.items():
        result = terminal.run(command)[:500]
        assert any(each in result for each in words.split("|")), (command, result)
    monkeypatch.setattr(watching, "DISK_SECONDS", 100)  # It might see the file before it is gone.
    assert "1048576" in terminal.run("head -c 2M /dev/zero >a; wc -c <a; rm a")
    assert len(sleepers) == 0
    assert "at most 600 in the foreground" in terminal.run("true", timeout_seconds=601)


@pytest.mark.parametrize("confined", [True, False])
def test_nothing_outlives_its_command(terminal, sleepers, settings, confined):
    settings.SHELL_SANDBOX = confined
    terminal.configure(ALLOWED, agent={"description": "Its tools are read anew."})
    detached = f"{'setsid' * confined} {sleepers.command} &"

    def start(command, **arguments):
        chat = terminal.start(f"{detached} echo begun; {command}", **arguments)
        if not confined:
            terminal.world.decide(chat.pending()[0])
        return chat

    exits = start("true")  # The child holds the output open.
    exits.ended()
    assert (exits.list("calls")[0]["result"], len(sleepers)) == ("Exit status 0.\n\nbegun\n", 0)

    cancelled = start(sleepers.command)
    wait_for(lambda: len(sleepers) == 2)
    cancelled.cancel()
    wait_for(lambda: len(sleepers) == 0)

    if confined:
        late = start(sleepers.command, timeout_seconds=1)
        late.ended()
        assert late.list("calls")[0]["result"].startswith("Stopped: It ran for its 1 s.")
        assert (late.statuses(), len(sleepers)) == (["failed"], 0)


WORKER = """
import asyncio, django, pathlib, sys
django.setup()
from agents.shell.process import Place
from agents.shell.running import run_command
asyncio.run(run_command(sys.argv[1], Place(pathlib.Path(), [], 0), {}, 100, print))
"""


def test_without_a_sandbox_too_a_command_dies_with_its_worker(sleepers, tmp_path):
    command = [sys.executable, "-c", WORKER, f"{sleepers.command} & {sleepers.command}"]
    environment = {"DJANGO_SETTINGS_MODULE": "signoff.settings", "SIGNOFF_DATA_DIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as worker:
        try:
            wait_for(lambda: len(sleepers) == 2, 60)
        finally:
            worker.kill()
    wait_for(lambda: len(sleepers) == 0)


def test_a_monitor_feeds_the_model_and_its_end_starts_a_turn(terminal):
    terminal.limit(shell_commands_at_once=1)
    chat = terminal.start("mkfifo go; echo '<b>ready'; read <go; exit 4", monitor=True)

    def read_by_model(text):
        wait_for(lambda: any(text in r.last_user_text for r in terminal.world.server.requests))
        wait_for(lambda: all(turn["status"] == "ended" for turn in chat.list("turns")))

    read_by_model("<b>ready")
    assert "has 1 commands running" in terminal.run("true")

    (terminal.home / "go").write_text("\n")

    read_by_model("failed.\n\nExit status 4.")


def test_without_a_sandbox_the_shell_is_off_and_says_how_to_get_one(terminal, monkeypatch):
    layout.find_sandbox.cache_clear()
    monkeypatch.setenv("PATH", "/nonexistent")
    terminal.configure()

    result = terminal.run("touch mine")

    advice = "Install the bubblewrap package"
    assert (advice in result, (terminal.home / "mine").exists()) == (True, False)
    agents = "team: acme\nagents: [{name: support, model: main, tools: [shell]}]"
    assert advice in warnings(agents)[0][2]


def test_where_the_operator_opts_out_no_rule_or_grant_lets_a_command_run(terminal, settings):
    settings.SHELL_SANDBOX = False
    terminal.configure(ALLOWED, agent={"description": "Its tools are read anew."})
    world, chat = terminal.world, terminal.start("pwd; env | grep -c SIGNOFF")

    (approval,) = chat.pending()

    assert "without a sandbox" in world.get(f"calls/{approval['call']}/explanation")["summary"]
    world.decide(approval, allow_again={"reach": "tool", "lasting": "1h"}, status=409)
    world.decide(approval)
    chat.ended()
    assert chat.list("calls")[0]["result"].splitlines()[2:] == [str(terminal.home), "0"]


def test_escapes_are_dropped_wherever_the_output_is_cut():
    printed = (
        "\x1b[1;31mré\x1b[0m\x07 \x1b]8;;https://a.example\x1b\\link\x1b(B\r\n".encode() + b"\xff"
    )
    for size in range(1, len(printed) + 1):
        plain = PlainText()
        pieces = [printed[at : at + size] for at in range(0, len(printed), size)]
        assert "".join(map(plain.feed, [*pieces, b""])) == "ré link\r\n\ufffd"
